package nodeyard_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// fakeKubectl keeps a cluster in files. A long scenario runs the script with the real one.
const fakeKubectl = `#!/bin/sh
cd "$CLUSTER"
for last; do :; done
case "$*" in
*"get configmap"*) cat state 2>/dev/null || true ;;
*"get nodes"*) cat ready ;;
*"create configmap"*) [ ! -e state ] && echo "$last" | cut -d= -f2 >state ;;
*"patch configmap"*) echo installed >state ;;
*apply*) echo True >ready; [ ! -e refuse ] && cp "$last" applied ;;
*) exit 2 ;;
esac
`

const cniManifest = `network: 10.244.0.0/16
command: [/opt/bin/flanneld]
env:
  - name: POD_NAME
tolerations:
  - operator: Exists
    effect: NoSchedule
`

type cniCluster struct {
	*testing.T
	dir, url, sum string
	down          *atomic.Bool
}

func newCNICluster(t *testing.T, ready string) cniCluster {
	t.Helper()
	c := cniCluster{T: t, dir: t.TempDir(), sum: fmt.Sprintf("%x", sha256.Sum256([]byte(cniManifest))), down: new(atomic.Bool)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if c.down.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
		fmt.Fprint(w, cniManifest)
	}))
	t.Cleanup(server.Close)
	c.url = server.URL
	c.write("kubectl", fakeKubectl)
	c.write("ready", ready)
	return c
}

func (c cniCluster) write(name, content string) {
	if err := os.WriteFile(filepath.Join(c.dir, name), []byte(content), 0o700); err != nil {
		c.Fatal(err)
	}
}

// want runs the script once, and checks whether systemd would leave it at that, and whether the cluster has the manifest.
func (c cniCluster) want(when string, done, applied bool) string {
	c.Helper()
	command := exec.CommandContext(c.Context(), "sh", "hack/templates/parts/install-cni.sh")
	command.Env = []string{"PATH=" + c.dir + ":" + os.Getenv("PATH"), "CLUSTER=" + c.dir, "URL=" + c.url, "SHA256=" + c.sum, "POD_NETWORK=172.20.0.0/14"}
	output, err := command.CombinedOutput()
	manifest, missing := os.ReadFile(filepath.Join(c.dir, "applied"))
	if (err == nil) != done || (missing == nil) != applied {
		c.Fatalf("%s, the script ends with %v, and the manifest is %q\n%s", when, err, manifest, output)
	}
	return string(manifest)
}

func TestTheCNIIsInstalledOnceWhateverFailsFirst(t *testing.T) {
	c := newCNICluster(t, "False False")
	c.down.Store(true)
	c.want("while the download fails", false, false)
	c.down.Store(false)
	wrong := c
	wrong.sum = strings.Repeat("0", 64)
	wrong.want("with another checksum", false, false)
	// Enough of it is applied for the Nodes to become Ready.
	c.write("refuse", "")
	c.want("while a part is refused", false, false)
	if err := os.Remove(filepath.Join(c.dir, "refuse")); err != nil {
		t.Fatal(err)
	}
	if manifest := c.want("at last", true, true); !strings.Contains(manifest, "network: 172.20.0.0/14\n") || !strings.Contains(manifest, "\n  - {name: FLANNELD_IFACE") ||
		!strings.HasSuffix(manifest, "- operator: Exists\n") {
		t.Errorf("the manifest is not fitted to the cluster:\n%s", manifest)
	}

	c.write("applied", "the admin's own")
	c.write("ready", "False")
	if manifest := c.want("on a later member", true, true); manifest != "the admin's own" {
		t.Error("a later member applied the manifest again")
	}
}

func TestAClusterThatHasACNIGetsNoSecond(t *testing.T) {
	c := newCNICluster(t, "False True")
	c.want("with a Ready Node", true, false)
	c.write("ready", "False False")
	c.want("during a later outage", true, false)
}
