package sandbox_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox/qemu"
)

// console is empty until the VM has started.
func (u user) console(machine infrav1.ProxmoxMachine) string {
	text, _ := os.ReadFile(filepath.Join(u.folder.Logs(), "proxmox", "vm-"+machine.Spec.Claim.ID, "console.log"))
	return string(text)
}

// inGuest runs a script as root in a real guest, through its agent, and returns all that it printed.
func (u user) inGuest(machine infrav1.ProxmoxMachine, script string) string {
	u.Helper()
	// The path of a Unix socket must be short.
	folder, err := os.Open(filepath.Join(string(u.folder), "guests", "proxmox", "vm-"+machine.Spec.Claim.ID))
	u.must(err)
	defer folder.Close()
	agent, err := net.Dial("unix", fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), qemu.AgentSocket))
	u.must(err)
	defer agent.Close()
	u.must(agent.SetDeadline(time.Now().Add(guestPatience)))

	var reply struct {
		Error  *struct{ Desc string }
		Return struct {
			PID, ExitCode int
			Exited        bool
			Output        []byte `json:"out-data"`
		}
	}
	replies := json.NewDecoder(agent)
	call := func(name, arguments string) {
		u.Helper()
		_, err := fmt.Fprintf(agent, `{"execute":%q,"arguments":%s}`, name, arguments)
		if u.must(errors.Join(err, replies.Decode(&reply))); reply.Error != nil {
			u.Fatal(reply.Error.Desc)
		}
	}
	args, err := json.Marshal([]string{"-ec", "exec 2>&1\n" + script})
	u.must(err)
	call("guest-exec", fmt.Sprintf(`{"path":"/bin/sh","arg":%s,"capture-output":true}`, args))
	u.await("the script to end", func() bool {
		call("guest-exec-status", fmt.Sprintf(`{"pid":%d}`, reply.Return.PID))
		return reply.Return.Exited
	})
	if reply.Return.ExitCode != 0 {
		u.Fatalf("%s: exit status %d\n%s", script, reply.Return.ExitCode, reply.Return.Output)
	}
	return string(reply.Return.Output)
}
