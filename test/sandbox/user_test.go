package sandbox_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox"
	"github.com/nodeyard/nodeyard/test/support/maasuser"
)

// patience is far above what any wait takes, so that a slow machine fails no test.
const patience = 8 * time.Minute

// user is someone with a shell that has sourced a sandbox's env file, working in one namespace.
type user struct {
	*testing.T
	folder    sandbox.Folder
	namespace string
	kube      client.Client
}

func newUser(t *testing.T, folder sandbox.Folder, namespace string) user {
	t.Helper()
	kube, err := folder.Client()
	if err != nil {
		t.Fatal(err)
	}
	u := user{t, folder, namespace, kube}
	if namespace != "default" {
		u.sh("kubectl create namespace $NS")
	}
	return u
}

// step is one part of a cluster's life.
type step struct {
	name string
	run  func(user)
}

// live runs the steps as subtests, up to the first that fails.
func (u user) live(steps []step) {
	for _, step := range steps {
		if !u.Run(step.name, func(t *testing.T) { step.run(user{t, u.folder, u.namespace, u.kube}) }) {
			return
		}
	}
}

// demo runs `nodeyard demo` to its end, and returns the user who goes on from there and what it printed.
func demo(t *testing.T, folder sandbox.Folder, flags ...string) (user, string) {
	t.Helper()
	output, err := nodeyardOn(folder, append([]string{"demo"}, flags...)...)
	if err != nil {
		t.Fatal(err)
	}
	return newUser(t, folder, "default"), output
}

func (u user) command(script string) *exec.Cmd {
	command := exec.CommandContext(u.Context(), "sh", "-ec", ". "+sandbox.ShellQuote(u.folder.EnvFile())+"\n"+script)
	command.Env = append(os.Environ(), "NS="+u.namespace, "KUBECACHEDIR="+filepath.Join(os.Getenv(workVariable), "kube-cache"))
	return command
}

// try runs a script with input, and returns its standard output or an error with its standard error.
func (u user) try(input, script string) (string, error) {
	command := u.command(script)
	var stderr strings.Builder
	command.Stdin, command.Stderr = strings.NewReader(input), &stderr
	output, err := command.Output()
	if err != nil {
		return string(output), fmt.Errorf("%s: %w\n%s", script, err, stderr.String())
	}
	return strings.TrimSpace(string(output)), nil
}

func (u user) sh(format string, args ...any) string {
	u.Helper()
	output, err := u.try("", fmt.Sprintf(format, args...))
	u.must(err)
	return output
}

// apply fills in the sandbox's variables, and applies the result.
func (u user) apply(manifest string) {
	u.Helper()
	_, err := u.try(manifest, "manifest=$(clusterctl generate yaml); printf '%s' \"$manifest\" | kubectl apply -n $NS -f -")
	u.must(err)
}

func (u user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u user) wantText(text string, parts ...string) {
	u.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			u.Errorf("%q lacks %q", text, part)
		}
	}
}

func (u user) await(what string, holds func() bool) {
	u.Helper()
	u.awaitWithin(patience, what, holds)
}

func (u user) awaitWithin(limit time.Duration, what string, holds func() bool) {
	u.Helper()
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			state, _ := u.try("", "kubectl get -n $NS clusters,machines,nodeyard -o wide")
			u.Fatalf("waited in vain for %s\n%s", what, state)
		}
	}
}

// awaitCondition waits until the object of that name has a condition with the reason, and returns its message.
func (u user) awaitCondition(object infrav1.Object, name, conditionType, reason string) string {
	u.Helper()
	u.await(fmt.Sprintf("%s of %s to be %s", conditionType, name, reason), func() bool {
		return u.get(name, object) && conditions.GetReason(object, conditionType) == reason
	})
	return conditions.GetMessage(object, conditionType)
}

func (u user) get(name string, object client.Object) bool {
	return u.kube.Get(u.Context(), client.ObjectKey{Namespace: u.namespace, Name: name}, object) == nil
}

func (u user) maasMachines() []infrav1.MaasMachine {
	u.Helper()
	var list infrav1.MaasMachineList
	u.must(u.kube.List(u.Context(), &list, client.InNamespace(u.namespace)))
	return list.Items
}

// awaitAvailable waits until a Cluster is Available, and the namespace has just so many Machines, all Available.
func (u user) awaitAvailable(name string, machines int) {
	u.Helper()
	u.await(fmt.Sprintf("Cluster %s to be Available with %d machines", name, machines), func() bool {
		cluster, list := &clusterv1.Cluster{}, &clusterv1.MachineList{}
		if !u.get(name, cluster) || u.kube.List(u.Context(), list, client.InNamespace(u.namespace)) != nil {
			return false
		}
		for _, machine := range list.Items {
			if !conditions.IsTrue(&machine, clusterv1.MachineAvailableCondition) || !machine.DeletionTimestamp.IsZero() {
				return false
			}
		}
		return len(list.Items) == machines && conditions.IsTrue(cluster, clusterv1.ClusterAvailableCondition)
	})
}

// inventory decodes the documented shape, not the sandbox's own type.
type inventory struct {
	Instances []struct {
		Backend string `json:"backend"`
		ID      string `json:"id"`
		State   string `json:"state"`
		Mark    string `json:"mark"`
	} `json:"instances"`
	Calls      map[string]int `json:"calls"`
	Writes     map[string]int `json:"writes"`
	Violations []string       `json:"violations"`
}

func (u user) inventory() inventory {
	u.Helper()
	var got inventory
	u.must(json.Unmarshal([]byte(u.sh("nodeyard sandbox inventory -o json")), &got))
	for _, violation := range got.Violations {
		u.Error(violation)
	}
	return got
}

// deleteAll deletes the namespace's clusters, and checks that nothing of theirs stays on the back end.
func (u user) deleteAll() {
	u.Helper()
	claims := u.sh(`kubectl get -n $NS maasmachines,maasclusters,proxmoxmachines,hivelocitymachines -o jsonpath='{.items[*].spec.claim.mark} {.items[*].status.network.dnsName}'`)
	if u.namespace == "default" {
		u.sh("kubectl delete clusters --all --timeout %s", patience)
	} else {
		u.sh("kubectl delete namespace $NS --timeout %s", patience)
	}
	for _, instance := range u.inventory().Instances {
		for claim := range strings.FieldsSeq(claims) {
			if claim == instance.Mark || strings.Contains(instance.ID, claim) {
				u.Errorf("%+v is left", instance)
			}
		}
	}
	if reserved := u.reserved(); len(reserved) > 0 {
		u.Errorf("%v are still reserved", reserved)
	}
}

// reserved returns, in order, what the namespace's objects hold through NodeyardReservations.
func (u user) reserved() (ids []string) {
	u.Helper()
	var list infrav1.NodeyardReservationList
	u.must(u.kube.List(u.Context(), &list))
	for _, reservation := range list.Items {
		if strings.HasPrefix(reservation.Spec.Holder, u.namespace+"/") {
			ids = append(ids, reservation.Spec.ID)
		}
	}
	slices.Sort(ids)
	return ids
}

// workload returns the start of a kubectl command line for a workload cluster.
func (u user) workload(cluster string) string {
	u.Helper()
	path := sandbox.ShellQuote(filepath.Join(u.TempDir(), "kubeconfig"))
	u.sh("nodeyard sandbox kubeconfig -n $NS %s > %s", cluster, path)
	return "kubectl --request-timeout 10s --kubeconfig " + path
}

// maas makes a request to the sandbox's MAAS as its admin.
func (u user) maas(method, path string, form url.Values) {
	u.Helper()
	response, err := http.DefaultClient.Do(maasuser.Request(u.sh("echo $MAAS_ENDPOINT"), u.sh("echo $MAAS_API_KEY"), method, path, form))
	u.must(err)
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		u.Fatalf("%s %s: %s", method, path, response.Status)
	}
}

// bareCluster is a Cluster with no control plane and one machine, all called name. The machine
// boots into nothing, which makes it cheap. The last three are further YAML in flow style.
func bareCluster(name, labels, clusterSpec, machineSpec string) string {
	return strings.NewReplacer("NAME", name, "LABELS", labels, "CLUSTER_SPEC", clusterSpec, "MACHINE_SPEC", machineSpec).Replace(`
apiVersion: v1
kind: Secret
metadata: {name: NAME-bootstrap}
stringData: {value: "#cloud-config"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: NAME, labels: {LABELS}}
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: MaasCluster, name: NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: MaasCluster
metadata: {name: NAME, labels: {LABELS}}
spec: {dnsDomain: maas, CLUSTER_SPEC}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: NAME, labels: {LABELS}}
spec:
  clusterName: NAME
  bootstrap: {dataSecretName: NAME-bootstrap}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: MaasMachine, name: NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: MaasMachine
metadata: {name: NAME, labels: {LABELS}}
spec: {minCPU: 1, minMemory: 1, MACHINE_SPEC}
`)
}

func secret(name, endpoint, key string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: %s}\nstringData: {MAAS_ENDPOINT: %q, MAAS_API_KEY: %q}\n", name, endpoint, key)
}
