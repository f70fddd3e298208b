package sandbox_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox"
	"github.com/nodeyard/nodeyard/test/support/manual"
)

// newClone returns a directory with what the manual's commands need of a clone after `make build`.
func newClone(t *testing.T) string {
	t.Helper()
	clone := t.TempDir()
	check(t, errors.Join(os.Mkdir(filepath.Join(clone, "bin"), 0o700), os.Symlink(binary, filepath.Join(clone, "bin", "nodeyard"))))
	for _, name := range []string{"examples", "templates"} {
		check(t, os.Symlink(filepath.Join(manual.Root(), name), filepath.Join(clone, name)))
	}
	return clone
}

func TestTheTutorialWorksAsWritten(t *testing.T) {
	clone := newClone(t)
	assets, err := exec.CommandContext(t.Context(), binary, "sandbox", "assets").Output()
	check(t, err)
	t.Cleanup(func() { stopSandbox(t, sandbox.Folder(filepath.Join(clone, ".local/state/nodeyard/sandbox"))) })
	shell := exec.CommandContext(t.Context(), "sh", "-exc", manual.Read(t, "docs/get-started/sandbox.md").Script())
	shell.Dir, shell.Env = clone, []string{"HOME=" + clone, "PATH=/usr/bin:/bin", "NODEYARD_ASSETS=" + strings.TrimSpace(string(assets))}
	output, err := shell.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "machinedeployment.cluster.x-k8s.io/mine-md-0 condition met") {
		t.Fatalf("%v\n%s", err, output)
	}
}

// As for a reader, each guide finds the cluster as the guides before it have left it.
func TestLongTheGuidesWorkAsWritten(t *testing.T) {
	long(t)
	reader := userOfNewSandbox(t, "guides")
	reader.sh("clusterctl generate cluster mine --infrastructure nodeyard --flavor proxmox | kubectl apply -f -")
	for _, page := range manual.Pages(t) {
		if !page.Runs {
			continue
		}
		t.Run(strings.ReplaceAll(strings.TrimPrefix(page.Path, "docs/"), "/", "-"), func(t *testing.T) {
			u := newUser(t, reader.folder, "default")
			u.sh("kubectl wait cluster/mine --for condition=Available --timeout %s", patience)
			shell := u.command("set -x\n" + page.Script())
			shell.Dir = newClone(t)
			if output, err := shell.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			u.inventory()
		})
	}
}
