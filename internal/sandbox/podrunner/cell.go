package podrunner

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sys/unix"
)

const (
	// runnerFD is the socket over which a Cell hands its listener to the Runner.
	runnerFD = 3
	// cellGatewayPort is where a Cell's loopback leads to the gateway.
	cellGatewayPort = 3128
	// secureNoRoot is SECBIT_NOROOT and its lock: a program gets no capabilities for being root's.
	secureNoRoot = 0b11
)

// Cell is as much of a container as kubemark needs: a network and a root folder of its own. No
// flag keeps it from serving /var/log to anyone on all interfaces, or from littering /tmp.
type Cell struct {
	Root, Program string
	// Args are empty to try only whether a Cell can be made.
	Args    []string
	Node    string
	Address netip.Addr
}

// Enter replaces this process, which must have new network and mount namespaces, with kubemark.
func (c Cell) Enter() error {
	// Some of what follows holds only for the calling thread.
	runtime.LockOSThread()
	if err := errors.Join(c.addAddress(), handOverListener(), c.changeRoot()); err != nil {
		return err
	}
	if err := errors.Join(unix.Prctl(unix.PR_SET_SECUREBITS, secureNoRoot, 0, 0, 0), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0)); err != nil || len(c.Args) == 0 {
		return err
	}
	return unix.Exec("/kubemark", append([]string{"/kubemark"}, c.Args...), nil)
}

// addAddress lets the Node report its Pod's address, as it would in a real cluster.
func (c Cell) addAddress() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo:pod")
	if err != nil {
		return err
	}
	return errors.Join(request.SetInet4Addr(c.Address.AsSlice()), unix.IoctlIfreq(socket, unix.SIOCSIFADDR, request))
}

// handOverListener opens the one way out of the Cell.
func handOverListener() error {
	defer unix.Close(runnerFD)
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: cellGatewayPort})
	if err != nil {
		return err
	}
	defer listener.Close()
	raw, err := listener.SyscallConn()
	if err != nil {
		return err
	}
	var sendErr error
	err = raw.Control(func(fd uintptr) { sendErr = unix.Sendmsg(runnerFD, []byte{0}, unix.UnixRights(int(fd)), nil, 0) })
	return errors.Join(err, sendErr)
}

// receiveListener is the other side of handOverListener.
func receiveListener(socket *os.File) (net.Listener, error) {
	const fdBytes = 4
	control := make([]byte, unix.CmsgSpace(fdBytes))
	_, size, _, _, err := unix.Recvmsg(int(socket.Fd()), make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:size])
	if err != nil || len(messages) != 1 {
		return nil, errors.Join(errors.New("the launcher sent no listener"), err)
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fds[0]), "listener")
	defer file.Close()
	return net.FileListener(file)
}

func (c Cell) changeRoot() error {
	// Otherwise the mounts would show outside, where the folder is later deleted.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("making mounts private: %w", err)
	}
	var err error
	for _, dir := range []string{"etc", "proc", "tmp"} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(c.Root, dir), 0o700))
	}
	for name, text := range map[string]string{
		"kubemark": "", "etc/resolv.conf": "", "etc/passwd": "root:x:0:0::/:\n", "etc/hosts": fmt.Sprintln(c.Address, c.Node),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(c.Root, name), []byte(text), 0o600))
	}
	for name, source := range map[string]string{"kubemark": c.Program, "proc": "/proc"} {
		err = errors.Join(err, os.NewSyscallError("mount "+source, unix.Mount(source, filepath.Join(c.Root, name), "", unix.MS_BIND|unix.MS_REC, "")))
	}
	if err != nil {
		return err
	}
	return errors.Join(os.NewSyscallError("chroot", unix.Chroot(c.Root)), os.Chdir("/"))
}
