package podrunner

import (
	"os"
	"slices"
	"strings"
	"syscall"

	corev1 "k8s.io/api/core/v1"
)

const (
	// startLine parts one run's output from the last one's.
	startLine = "--- kubemark starts"
	// signalExitBase plus a signal's number is the exit code that container runtimes report.
	signalExitBase = 128
)

// termination describes the end of a process, whose output is at the end of log.
func termination(state *os.ProcessState, log *os.File) *corev1.ContainerStateTerminated {
	ended := &corev1.ContainerStateTerminated{ExitCode: int32(state.ExitCode()), Reason: "Error", Message: lastWords(log)}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		ended.ExitCode = signalExitBase + int32(status.Signal())
	}
	return ended
}

// lastWords returns the log's last line, or a panic's first, since a stack trace says little.
func lastWords(log *os.File) string {
	const tailBytes, maxRunes = 16 << 10, 500
	info, err := log.Stat()
	if err != nil {
		return ""
	}
	tail := make([]byte, min(info.Size(), tailBytes))
	size, _ := log.ReadAt(tail, info.Size()-int64(len(tail)))
	runs := strings.Split(string(tail[:size]), startLine)
	lines := strings.Split(strings.TrimSpace(runs[len(runs)-1]), "\n")
	i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "panic: ") })
	if i < 0 {
		i = len(lines) - 1
	}
	line := []rune(lines[i])
	return string(line[:min(len(line), maxRunes)])
}
