package sandbox_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/renameio/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
)

// firstRelease is the commit whose sandboxes, objects and marks every later one must open.
const firstRelease = "7e2065459c353d869609c66724b5f71c3d173e6b"

var errNoHistory = errors.New("this checkout lacks the commit of the first release, " + firstRelease + ": run `git fetch --unshallow` in a clone")

// buildFirstRelease returns a cached folder with that commit's binary, and its mixed example.
func buildFirstRelease(ctx context.Context) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "nodeyard-test", firstRelease)
	if _, err := os.Stat(filepath.Join(dir, "nodeyard")); err == nil {
		return dir, nil
	}
	example, err := exec.CommandContext(ctx, "git", "show", firstRelease+":examples/mixed.yaml").Output()
	if err != nil {
		return "", fmt.Errorf("%w (git: %w)", errNoHistory, err)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	source, err := os.MkdirTemp(dir, "source-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(source) }()
	build := exec.CommandContext(ctx, "sh", "-ec", `git -C ../.. archive "$1" | tar -x -C "$2"; go -C "$2" build -buildvcs=false -o nodeyard ./cmd/nodeyard`, "sh", firstRelease, source)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the first release: %w\n%s", err, output)
	}
	if err := renameio.WriteFile(filepath.Join(dir, "mixed.yaml"), example, 0o600); err != nil {
		return "", err
	}
	return dir, os.Rename(filepath.Join(source, "nodeyard"), filepath.Join(dir, "nodeyard"))
}

// prepareFirstRelease runs while there is a network, which its modules and programs may need. The test reports any failure.
func prepareFirstRelease(ctx context.Context) {
	pattern, _, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	if chosen, _ := regexp.MatchString(pattern, "TestLongASandboxOfTheFirstReleaseReopensUntouched"); !chosen || os.Getenv(longVariable) == "" {
		return
	}
	if dir, err := buildFirstRelease(ctx); err == nil {
		_ = exec.CommandContext(ctx, filepath.Join(dir, "nodeyard"), "sandbox", "assets", "--kubemark").Run()
	}
}

func TestLongASandboxOfTheFirstReleaseReopensUntouched(t *testing.T) {
	long(t)
	t.Parallel()
	release, err := buildFirstRelease(t.Context())
	if errors.Is(err, errNoHistory) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	old, folder := filepath.Join(release, "nodeyard"), newFolder("old")
	if output, err := exec.CommandContext(t.Context(), old, "sandbox", "up", "--dir", string(folder)).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	t.Cleanup(func() { stopSandbox(t, folder) })

	u := newUser(t, folder, "default")
	u.wantRunBy(old)
	manifest := u.draftOf(u.sh("clusterctl generate yaml --from %s", sandbox.ShellQuote(filepath.Join(release, "mixed.yaml"))))
	// A Pod is something that an upgrade could write to.
	manifest.set("KubemarkMachineTemplate", "mixed-kubemark", "spec.template.spec.runtime", "Pod")
	manifest.apply()
	u.awaitAtRest(mixedMachines)
	stored, instances := u.storedState(), u.inventory().Instances
	u.sh("nodeyard sandbox down")

	u.live([]step{
		{"today's binary takes it up, and writes to no back end", func(u user) {
			reopened := time.Now()
			u.sh("%s sandbox up", sandbox.ShellQuote(binary))
			u.wantRunBy(binary)
			u.awaitHeartbeats("mixed", 5, reopened)
			// Only a status that today's manager has derived shows that it knows the machines.
			for _, machine := range u.machines() {
				u.sh(`kubectl patch %s %s --subresource status --type merge -p '{"status":{"conditions":null,"instance":null}}'`, machine.Kind, machine.Metadata.Name)
			}
			u.awaitAtRest(mixedMachines)
			// The counts began with this start.
			u.wantNoWritesSince(map[string]int{"proxmox": 0, "maas": 0, "hivelocity": 0})
			if diff := cmp.Diff(stored, u.storedState()) + cmp.Diff(instances, u.inventory().Instances); diff != "" {
				u.Errorf("the upgrade made changes (-before +after):\n%s", diff)
			}
		}},
		{"deletion leaves nothing, and erases nothing", deleteFirstReleasesCluster},
	})
}

// wantRunBy checks whose manager the sandbox starts.
func (u user) wantRunBy(program string) {
	u.Helper()
	u.sh("cmp %s %s", sandbox.ShellQuote(program), sandbox.ShellQuote(u.folder.Program("nodeyard")))
}

// storedState has each claim and reservation as the API server holds it, and the version of all that is Kubemark's back end.
func (u user) storedState() map[string]string {
	u.Helper()
	var (
		state   = map[string]string{}
		secrets corev1.SecretList
		pods    corev1.PodList
		marked  = client.HasLabels{"nodeyard.io/mark"}
	)
	for kinds, path := range map[string]string{
		"proxmoxclusters,proxmoxmachines,maasmachines,hivelocitymachines,kubemarkmachines": "{.spec.providerID} {.spec.claim}", "nodeyardreservations": "{.metadata.uid} {.spec}",
	} {
		for line := range strings.Lines(u.sh(`kubectl get %s -o jsonpath='{range .items[*]}{.kind}/{.metadata.name} %s{"\n"}{end}'`, kinds, path)) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
			state[name] = value
		}
	}
	u.must(errors.Join(u.kube.List(u.Context(), &secrets, marked), u.kube.List(u.Context(), &pods, marked)))
	if len(secrets.Items) != 1 || len(pods.Items) != 1 {
		u.Fatalf("the hollow node has %d Secrets and %d Pods", len(secrets.Items), len(pods.Items))
	}
	// A Pod's status is its kubelet's to write.
	pod := pods.Items[0]
	state["Secret"], state["Pod"] = secrets.Items[0].ResourceVersion, fmt.Sprint(pod.UID, pod.Generation, pod.Labels, pod.Annotations)
	return state
}

func deleteFirstReleasesCluster(u user) {
	var hosts infrav1.MaasMachineList
	u.must(u.kube.List(u.Context(), &hosts))
	deleteMixedExample(u)
	u.wantWritesSince(nil)
	if pods := u.sh("kubectl get pods -l nodeyard.io/mark -o name"); pods != "" {
		u.Errorf("%s is left", pods)
	}

	u.sh("nodeyard sandbox down")
	saved, err := os.ReadFile(filepath.Join(string(u.folder), "simulators", "maas.json"))
	u.must(err)
	var site simmaas.Site
	u.must(json.Unmarshal(saved, &site))
	if host := site.Host(hosts.Items[0].Spec.Claim.ID); host.Erased != "" {
		u.Errorf("%s was erased (%s), which its machine never asked for", host.SystemID, host.Erased)
	}
}
