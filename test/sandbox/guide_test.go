package sandbox_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox"
)

// commandsIn returns the one block of shell commands in a page of the manual that has a text.
func commandsIn(t *testing.T, page, text string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("..", "..", "docs", page))
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(content), -1) {
		if strings.Contains(block[1], text) {
			found = append(found, block[1])
		}
	}
	if len(found) != 1 {
		t.Fatalf("%s has %d blocks with %q", page, len(found), text)
	}
	return found[0]
}

// The reader's site is a sandbox's empty one. Without a registry, the guide ends in a trial that its last block deletes.
func TestLongTheGuideToAFirstClusterWorksAsWritten(t *testing.T) {
	long(t)
	const small = " --control-plane-machines 1 --workers 0 --yes"
	for backend, own := range map[string][]string{
		"proxmox": {"https://pve1.example:8006", `https://pve1.sandbox.invalid:8006 --ca-file "$NODEYARD_SANDBOX/simulators/ca.crt" --yes`, " --addresses 198.18.64.10-198.18.64.30"},
		"maas":    {"http://maas.example:5240/MAAS", `"$MAAS_ENDPOINT" --all-ready-hosts --yes`, " --endpoint 198.18.0.10"},
	} {
		t.Run(backend, func(t *testing.T) {
			u := userOfNewSandbox(t, backend+"-guide", "--empty-sites")
			bootstrap := filepath.Join(u.folder.Clusters(), "default", "mine", sandbox.BootstrapFolder)
			t.Cleanup(func() { stopSandbox(t, sandbox.Folder(bootstrap)) })
			run := inHome(u, t.TempDir())
			block := func(text, example, instead string) string {
				commands := commandsIn(t, "get-started/"+backend+".md", text)
				if !strings.Contains(commands, example) {
					t.Fatalf("%q lacks %q", commands, example)
				}
				return "unset KUBECONFIG\n" + strings.Replace(commands, example, instead, 1)
			}
			const registry = " --registry registry.example/platform"
			run(block("nodeyard prepare", own[0], own[1]))
			u.wantText(run(block(registry, registry, own[2]+small)), "The only record of its machines", bootstrap)
			u.wantText(run(block("get nodes", "", "")), " Ready ")
			run(block("sandbox down", "~/.local/state/nodeyard/clusters", sandbox.ShellQuote(u.folder.Clusters())))
			if left := u.inventory().Instances; len(left) > 0 {
				t.Errorf("%+v are left", left)
			}
		})
	}
}
