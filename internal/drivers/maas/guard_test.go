package maas

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// TestTheGuardKeepsPodsAndNobodyElseFromMAAS runs the guard on a host that is a network namespace,
// between namespaces for Pods and one for listeners that stand in for MAAS.
func TestTheGuardKeepsPodsAndNobodyElseFromMAAS(t *testing.T) {
	const want = `before: pod region=open rack=open proxy=open
pod region=closed tls=closed rack=closed far-rack=closed rack-v6=closed proxy=closed own-proxy-port=closed dns=open other-web=open site-proxy=open
pod through a Service: closed
host region=open tls=open rack=open far-rack=open rack-v6=open proxy=open own-proxy-port=open dns=open other-web=open site-proxy=open
manager region=open rack-v6=open
a listed namespace's pod: open
the address of a manager that is gone: closed
`
	for _, tool := range []string{"nft", "iptables"} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			for _, program := range []string{"nft", "iptables", "ip", "nsenter", "unshare", "python3"} {
				if _, err := exec.LookPath(program); err != nil {
					skipUnlessRequired(t, err)
				}
			}
			if err := inOwnNetwork(t, "ip", "link", "add", "type", "veth").Run(); err != nil {
				t.Skipf("this system grants no network namespace with a veth pair: %v", err)
			}
			root := t.TempDir()
			if err := os.WriteFile(filepath.Join(root, "guard.py"), []byte(guardFor("https://192.0.2.1:8443/MAAS", "elsewhere")), 0o600); err != nil {
				t.Fatal(err)
			}
			var stderr strings.Builder
			scene := inOwnNetwork(t, "python3", "testdata/guard_scene.py", root, tool)
			scene.Stderr = &stderr
			if got, err := scene.Output(); err != nil || string(got) != want {
				t.Errorf("%v\n%s\ngot:\n%swant:\n%s", err, &stderr, got, want)
			}
		})
	}
}

func skipUnlessRequired(t *testing.T, err error) {
	t.Helper()
	if os.Getenv("NODEYARD_REQUIRE_TOOLS") != "" {
		t.Fatal(err)
	}
	t.Skip(err)
}

// inOwnNetwork gives a command an empty network. All that it starts ends with it.
func inOwnNetwork(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	flags := []string{"--net", "--pid", "--fork", "--kill-child", "--mount-proc"}
	if os.Geteuid() != 0 {
		flags = append(flags, "--map-root-user")
	}
	command := exec.CommandContext(t.Context(), "unshare", append(flags, args...)...)
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return command
}
