// Package qemu boots a real system in place of a simulated guest. Its network is QEMU's own, which
// leads only into the sandbox's table.
package qemu

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/network"
	"github.com/nodeyard/nodeyard/internal/sandbox/process"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// diskFile is in an image's folder, and has its own boot loaders.
const diskFile = "disk.raw"

// AgentSocket is in a guest's disk folder, and leads to its QEMU guest agent.
const AgentSocket = "agent.sock"

const (
	apiServerPort = 6443
	kubeletPort   = 10250
)

// Emulator is a system image, and the programs that run it.
type Emulator struct {
	Image                string
	QEMU, QEMUImg, Socat string
}

// Find checks an image's folder, and looks for the programs on PATH.
func Find(image string) (*Emulator, error) {
	e := &Emulator{}
	var err error
	if e.Image, err = filepath.Abs(image); err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(e.Image, diskFile)); err != nil {
		return nil, fmt.Errorf("%s is not a guest image (%w): build one with hack/guest-image.sh", image, err)
	}
	var qemuErr, imgErr, socatErr error
	e.QEMU, qemuErr = exec.LookPath("qemu-system-x86_64")
	e.QEMUImg, imgErr = exec.LookPath("qemu-img")
	e.Socat, socatErr = exec.LookPath("socat")
	if err := errors.Join(qemuErr, imgErr, socatErr); err != nil {
		return nil, fmt.Errorf("real guests need QEMU and socat, so install them: %w", err)
	}
	return e, nil
}

// Guest is one boot of a virtual machine.
type Guest struct {
	sim.Boot
	Network         *network.Network
	Ports           *process.Ports
	DiskDir, LogDir string
}

// Run returns when ctx ends, which cuts the power.
func (e *Emulator) Run(ctx context.Context, g Guest) error {
	if len(g.VM.MACs) != 1 || len(g.Addresses) == 0 || !g.VM.Subnet.Contains(g.Addresses[0]) {
		return fmt.Errorf("a real guest needs one NIC, with a static address in %s", g.VM.Subnet)
	}
	board, err := motherboard(g)
	if err != nil {
		return err
	}
	drives, err := e.drives(ctx, g)
	if err != nil {
		return err
	}
	wiring, unplug, err := e.plugIn(ctx, g)
	defer unplug()
	if err != nil {
		return err
	}
	// /dev/kvm may open and still not run a kernel, as in some nested machines, so it is never used.
	args := slices.Concat(board, drives, []string{
		"-nodefaults", "-display", "none", "-accel", "tcg,thread=multi", "-cpu", "qemu64",
		"-smp", strconv.Itoa(g.CPUs), "-m", strconv.Itoa(g.MemoryMiB), "-smbios", "type=1,uuid=" + g.VM.UUID,
		"-netdev", "user,id=net,restrict=on,ipv6=off," + wiring, "-device", "virtio-net-pci,netdev=net,romfile=,mac=" + g.VM.MACs[0],
		"-chardev", "file,id=console,append=on,path=" + escape(filepath.Join(g.LogDir, "console.log")), "-serial", "chardev:console",
		"-device", "virtio-rng-pci", "-device", "virtio-serial", "-device", "virtserialport,chardev=agent,name=org.qemu.guest_agent.0",
		"-chardev", "socket,id=agent,server=on,wait=off,path=" + AgentSocket,
	})
	// The socket's path must be short, so QEMU runs in its folder.
	machine := process.Start(process.Spec{Name: "qemu", Path: e.QEMU, Args: args, Dir: g.DiskDir, LogDir: g.LogDir, Grace: 10 * time.Second})
	<-ctx.Done()
	machine.Stop()
	return nil
}

// escape makes text one value in a list of QEMU's options.
func escape(text string) string { return strings.ReplaceAll(text, ",", ",,") }

// drives gives the guest its disk, and the ISO that is attached at this boot.
func (e *Emulator) drives(ctx context.Context, g Guest) ([]string, error) {
	disk, iso := filepath.Join(g.DiskDir, "disk.qcow2"), filepath.Join(g.DiskDir, "cd.iso")
	if _, err := os.Stat(disk); errors.Is(err, fs.ErrNotExist) {
		create := exec.CommandContext(ctx, e.QEMUImg, "create", "-f", "qcow2", "-F", "raw", "-b", filepath.Join(e.Image, diskFile), disk)
		if output, err := create.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("creating the disk: %w: %s", err, output)
		}
	}
	args := []string{
		"-device", "virtio-scsi-pci,id=scsi",
		"-drive", "if=none,id=disk,format=qcow2,cache=unsafe,file=" + escape(disk), "-device", "scsi-hd,bus=scsi.0,drive=disk,bootindex=0",
	}
	if g.VM.CD == nil {
		return args, os.RemoveAll(iso)
	}
	drive := "ide-cd,drive=cd"
	if g.VM.CDOnSCSI {
		drive = "scsi-cd,bus=scsi.0,drive=cd"
	}
	return append(args, "-drive", "if=none,id=cd,media=cdrom,format=raw,file="+escape(iso), "-device", drive), os.WriteFile(iso, g.VM.CD, 0o600)
}

// plugIn returns the options of the guest's network. A connection reaches the guest only if it has
// really taken the address.
func (e *Emulator) plugIn(ctx context.Context, g Guest) (options string, unplug func(), err error) {
	var undo []func()
	unplug = func() {
		for _, step := range undo {
			step()
		}
	}
	options = fmt.Sprintf("net=%s,host=%s", g.VM.Subnet, g.VM.Subnet.Addr().Next())
	inbound := []netip.AddrPort{netip.AddrPortFrom(g.Addresses[0], apiServerPort), netip.AddrPortFrom(g.Addresses[0], kubeletPort)}

	// An endpoint that answers is one to join. Any other may become the guest's own.
	host, _ := netip.ParseAddr(g.MetaData["control-plane-host"])
	endpoint := netip.AddrPortFrom(host, apiServerPort)
	if !g.VM.Subnet.Contains(host) {
		return "", unplug, fmt.Errorf("a real guest needs its cluster's endpoint in %s", g.VM.Subnet)
	}
	if probe, err := g.Network.Dial(ctx, "tcp", endpoint.String()); err != nil {
		inbound = append(inbound, endpoint)
	} else {
		probe.Close()
		listener, err := net.Listen("tcp", process.Loopback(0))
		if err != nil {
			return "", unplug, err
		}
		undo = append(undo, func() { listener.Close() })
		go network.ForwardWith(listener, func() (net.Conn, error) { return g.Network.Dial(ctx, "tcp", endpoint.String()) })
		options += fmt.Sprintf(",guestfwd=tcp:%s-cmd:%s - TCP:%s", endpoint, escape(e.Socat), listener.Addr())
	}
	for _, address := range inbound {
		var port int
		if err := g.Ports.Assign(&port); err != nil {
			return "", unplug, err
		}
		undo = append(undo, g.Network.Bind(address, process.Loopback(port)))
		options += fmt.Sprintf(",hostfwd=tcp:%s-%s", process.Loopback(port), address)
	}
	return options, unplug, nil
}
