package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// ProbeCommand is the hidden command, below `nodeyard sandbox`, that only calls RaiseLoopback.
const ProbeCommand = "probe"

// Isolation starts a process in an empty network namespace. The gateway alone cannot seal a
// sandbox, because Go programs never send loopback destinations to a proxy.
func Isolation() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if os.Geteuid() != 0 {
		attributes.Cloneflags |= syscall.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	return attributes
}

// CanIsolate runs a command that calls RaiseLoopback under Isolation. Some systems refuse the
// namespace, and others grant it without the right to set it up.
func CanIsolate(program string, args ...string) bool {
	probe := exec.Command(program, args...) //nolint:noctx // It makes two system calls and exits.
	probe.SysProcAttr = Isolation()
	return probe.Run() == nil
}

// RaiseLoopback brings up the loopback interface, which is down in a new network namespace.
func RaiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request); err != nil {
		return fmt.Errorf("bringing up the loopback interface: %w", err)
	}
	return nil
}
