package sandbox_test

import (
	"errors"
	"os"
	"os/exec"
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

// The reader's shell has only what the guide exports. Their own server is the open sandbox's simulator.
func TestLongTheGuideToAFirstClusterWorksAsWritten(t *testing.T) {
	long(t)
	for backend, ownValues := range map[string]string{
		"proxmox": "PROXMOX_URL PROXMOX_ROOT_CA_BASE64 PROXMOX_SECRET=PROXMOX_POOL_SECRET CONTROL_PLANE_ENDPOINT_IP NODE_IP_RANGES IP_PREFIX GATEWAY DNS_SERVERS",
		"maas":    "MAAS_ENDPOINT MAAS_API_KEY CONTROL_PLANE_MACHINE_RESOURCEPOOL WORKER_MACHINE_RESOURCEPOOL",
	} {
		t.Run(backend, func(t *testing.T) {
			u, home := userOfNewSandbox(t, backend+"-ubuntu", "--allow-network"), t.TempDir()
			u.must(errors.Join(os.Mkdir(filepath.Join(home, "bin"), 0o700), os.Symlink(binary, filepath.Join(home, "bin", "nodeyard")),
				os.Symlink(string(u.folder), filepath.Join(home, "bootstrap")), os.WriteFile(filepath.Join(home, "pve-root-ca.pem"), nil, 0o600)))
			block := func(text string) string { return commandsIn(t, "get-started/"+backend+".md", text) }
			moveBlock := func(text string) string { return commandsIn(t, "guides/self-managed.md", text) }

			script := []string{block("export POD_CIDR")}
			if backend == "proxmox" {
				script = append(script, block("export PROXMOX_TOKEN"))
			}
			for own := range strings.FieldsSeq(ownValues) {
				name, source, _ := strings.Cut(own+"="+own, "=")
				source, _, _ = strings.Cut(source, "=")
				// It is not exported unless the guide has done that.
				script = append(script, name+"="+sandbox.ShellQuote(u.sh(`printf %%s "$%s"`, source)))
			}
			// The simulators' names exist only behind the gateway.
			script = append(script, "export NODEYARD_MANAGER_ARGS="+sandbox.ShellQuote(u.sh(`printf %%s "$NODEYARD_MANAGER_ARGS"`)),
				block("--allow-network"), block("nodeyard doctor"), block("kubectl apply -f mine.yaml"),
				// Simulated Nodes need no CNI, and cannot run a management cluster.
				block("kubectl wait machines"), "nodeyard sandbox second --dir bootstrap > mine.kubeconfig",
				moveBlock("clusterctl move"), moveBlock("sandbox down"))

			shell := exec.CommandContext(t.Context(), "sh", "-ec", strings.Join(script, "\n"))
			shell.Dir, shell.Env = home, []string{"HOME=" + home, "PATH=/usr/bin:/bin", "NODEYARD_ASSETS=" + u.sh("nodeyard sandbox assets")}
			output, err := shell.CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			if count := strings.Count(string(output), "cluster.cluster.x-k8s.io/mine condition met"); count != 3 {
				t.Errorf("want the cluster initialized, Available, and Available after the move:\n%s", output)
			}
			if !strings.Contains(string(output), "Point a shell at it with:\n  export KUBECONFIG=") {
				t.Errorf("an open sandbox must not suggest its env file, which would replace the reader's credentials:\n%s", output)
			}
		})
	}
}
