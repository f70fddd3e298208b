package bench_test

import (
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/nodeyard/nodeyard/internal/sandbox/process"
)

// startProcess returns the PID of a program that runs until the benchmark ends.
func startProcess(b *testing.B, spec process.Spec) (pid int) {
	b.Helper()
	started := process.Start(spec)
	b.Cleanup(started.Stop)
	await(b, spec.Name+" to start", time.Millisecond, func() bool {
		var exits int
		if pid, exits = started.State(); exits > 0 {
			b.Fatalf("%s has ended", spec.Name)
		}
		return pid != 0
	})
	return pid
}

// usage is what a process has used since it started.
type usage struct {
	cpuSeconds float64
	// peakMiB is the most memory that was resident, the program's own code included.
	peakMiB float64
}

// usageOf fails if the process has ended, so a restart cannot go unseen.
func usageOf(b *testing.B, pid int) usage {
	b.Helper()
	proc, err := procfs.NewProc(pid)
	must(b, err)
	stat, err := proc.Stat()
	must(b, err)
	status, err := proc.NewStatus()
	must(b, err)
	return usage{cpuSeconds: stat.CPUTime(), peakMiB: float64(status.VmHWM) / (1 << 20)}
}

// busySeconds is the CPU time that all processes of the host have used.
func busySeconds(b *testing.B) float64 {
	b.Helper()
	proc, err := procfs.NewDefaultFS()
	must(b, err)
	stat, err := proc.Stat()
	must(b, err)
	cpu := stat.CPUTotal
	return cpu.User + cpu.Nice + cpu.System + cpu.IRQ + cpu.SoftIRQ
}
