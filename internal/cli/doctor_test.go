package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func kubeconfigOf(t *testing.T, server string) string {
	t.Helper()
	return fileWith(t, fmt.Sprintf("{current-context: mine, contexts: [{name: mine, context: {cluster: a}}], clusters: [{name: a, cluster: {server: %q}}]}", server))
}

func TestDoctorSaysWhichClusterItUsedAndNeverPassesOneOver(t *testing.T) {
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	broken := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer broken.Close()
	file := fileWith(t, "{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: ProxmoxClusterTemplate, metadata: {name: a}, spec: {template: {spec: {}}}}")
	const alone = "Checking the files alone, so all machines count as new: "
	for _, c := range []struct {
		kubeconfig, flags, says string
		status                  int
	}{
		{os.DevNull, "", alone + "no kubeconfig has a current context", 2},
		{os.DevNull, "-o json", `"complete": false`, 2},
		{kubeconfigOf(t, broken.URL), "--local", alone + "--local is set", 2},
		{kubeconfigOf(t, other.URL), "", alone + "the cluster mine (" + other.URL + ") has none of Nodeyard's CRDs", 2},
		{kubeconfigOf(t, other.URL), "--context mine", "has none of Nodeyard's CRDs: check --kubeconfig and --context", 1},
		{kubeconfigOf(t, other.URL), "--context absent", `context "absent" does not exist`, 1},
		{kubeconfigOf(t, broken.URL), "", "Error: the cluster mine (" + broken.URL + ") cannot be used", 1},
		{filepath.Join(t.TempDir(), "absent"), "", "KUBECONFIG names a file that cannot be read", 1},
		{os.DevNull, "--kubeconfig " + os.DevNull, "found no cluster in any kubeconfig", 1},
	} {
		t.Setenv("KUBECONFIG", c.kubeconfig)
		var out strings.Builder
		status := Run(t.Context(), append([]string{"doctor", "-f", file}, strings.Fields(c.flags)...), &out, &out)
		if status != c.status || !strings.Contains(out.String(), c.says) || strings.Contains(out.String(), "Found no problems") {
			t.Errorf("want the status %d and %q, got %d and %s", c.status, c.says, status, out.String())
		}
	}
}
