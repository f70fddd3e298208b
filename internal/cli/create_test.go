package cli

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/cli/prompt"
	"github.com/nodeyard/nodeyard/internal/tools/create"
)

// newCluster is a management cluster with one Cluster, which wants so many members and has one.
type newCluster struct {
	cluster  clusterv1.Cluster
	machine  clusterv1.Machine
	instance infrav1.ProxmoxMachine
	image    infrav1.ProxmoxImage
	// failure is the answer to every request.
	failure error
}

func holding(types ...string) (conditions []metav1.Condition) {
	for _, name := range types {
		conditions = append(conditions, metav1.Condition{Type: name, Status: metav1.ConditionTrue})
	}
	return conditions
}

func failing(name, reason, message string) []metav1.Condition {
	return []metav1.Condition{{Type: name, Status: metav1.ConditionFalse, Reason: reason, Message: message}}
}

func availableCluster(members int32) *newCluster {
	c := &newCluster{}
	c.cluster.Name, c.machine.Name, c.instance.Name, c.image.Name = "mine", "mine-bcdfg", "mine-hjklm", "mine-image"
	c.cluster.Spec.Topology.ControlPlane.Replicas = &members
	c.cluster.Status.Conditions = holding(clusterv1.ClusterAvailableCondition, clusterv1.ClusterTopologyReconciledCondition, clusterv1.ClusterControlPlaneInitializedCondition)
	c.machine.Labels = map[string]string{clusterv1.MachineControlPlaneLabel: ""}
	c.machine.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: "ProxmoxMachine", Name: c.instance.Name}
	c.machine.Status.NodeRef.Name, c.machine.Status.Conditions = "node", holding(clusterv1.MachineAvailableCondition, clusterv1.MachineInfrastructureReadyCondition)
	c.instance.Status.Instance.Host, c.instance.Status.Conditions = "pve2", holding(infrav1.ReadyCondition)
	return c
}

func (c *newCluster) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	return c.read(into)
}

func (c *newCluster) List(_ context.Context, into client.ObjectList, _ ...client.ListOption) error {
	return c.read(into)
}

func (c *newCluster) read(into runtime.Object) error {
	switch into := into.(type) {
	case *clusterv1.Cluster:
		*into = c.cluster
	case *infrav1.ProxmoxImage:
		*into = c.image
	case *clusterv1.MachineList:
		into.Items = []clusterv1.Machine{c.machine}
	case *infrav1.ProxmoxMachineList:
		into.Items = []infrav1.ProxmoxMachine{c.instance}
	default:
		return errors.New("no such kind is installed")
	}
	return c.failure
}

func TestTheProgressSaysWhatItWaitsForAndGivesUpOnlyOnWhatCannotPass(t *testing.T) {
	pending := func(c *newCluster) { c.machine.Status = clusterv1.MachineStatus{} }
	for name, want := range map[string]struct {
		members int32
		change  func(*newCluster)
		says    []string
		// ends is part of the error, or empty for success.
		ends string
	}{
		"ready":               {1, func(*newCluster) {}, []string{"Available", "1 of 1 machines", "on pve2", "the hook has run"}, ""},
		"members are to come": {3, func(*newCluster) {}, []string{"Provisioning  1 of 3 machines", "nothing has changed for a long time"}, "deadline"},
		"no capacity": {1, func(c *newCluster) {
			pending(c)
			c.instance.Status.Conditions = failing(infrav1.ReadyCondition, infrav1.NoCapacityReason, "No host has 4096 MiB free: add memory")
		}, []string{"Held up", "Problem: Machine mine-bcdfg: No host has 4096 MiB free\n Remedy: add memory\n"}, "held up for 10 minutes"},
		"a wrong checksum": {1, func(c *newCluster) {
			pending(c)
			c.image.Status.Copies = []infrav1.ImageCopyStatus{{Host: "pve1", Phase: infrav1.ImageCopyDownloading, Progress: "45%"}}
			c.image.Status.Conditions = failing(infrav1.ReadyCondition, infrav1.ImportFailedReason, "The checksum differs: check both")
		}, []string{"Image on pve1", "Downloading   45%", " Remedy: check both\n"}, "ProxmoxImage mine-image has been held up"},
		"no Node": {1, func(c *newCluster) {
			c.machine.Status = clusterv1.MachineStatus{Conditions: holding(clusterv1.MachineInfrastructureReadyCondition)}
			c.instance.Status.Conditions = append(holding(infrav1.ReadyCondition), failing(infrav1.NodeJoinedCondition, infrav1.NodeNotJoinedReason, "There is no Node: see the log")...)
		}, []string{"Booted", " Remedy: see the log\n"}, "deadline"},
		"an outage": {1, func(c *newCluster) { c.failure = errors.New("connection refused") }, []string{"Problem: Management cluster: connection refused"}, "deadline"},
	} {
		synctest.Test(t, func(t *testing.T) {
			c, out := availableCluster(want.members), &strings.Builder{}
			want.change(c)
			ctx, cancel := context.WithTimeout(t.Context(), standstillAfter+time.Minute)
			defer cancel()
			err := terminalUser{out: out}.Follow(ctx, create.Watch{Management: c, Cluster: client.ObjectKey{Name: "mine"}, Images: []string{c.image.Name},
				Initialized: func(context.Context) (string, error) { return "the hook has run", nil }})
			if (err == nil) != (want.ends == "") || (err != nil && !strings.Contains(err.Error(), want.ends)) {
				t.Errorf("%s: ended with %v", name, err)
			}
			for _, text := range want.says {
				if strings.Count(out.String(), text) != 1 {
					t.Errorf("%s: want %q once in:\n%s", name, text, out)
				}
			}
		})
	}
}

func TestTheLiveDisplayFitsASmallTerminal(t *testing.T) {
	var out strings.Builder
	display := &liveDisplay{out: &out, width: func() int { return 80 }, height: func() int { return 10 }}
	rows := make([]row, 30)
	for i := range rows {
		rows[i] = row{name: strings.Repeat("long-", 10) + "bcdfg", state: "Provisioning", detail: "Waiting for the control plane"}
	}
	display.show(rows)
	if got := out.String(); display.lines != 9 || !strings.Contains(got, "-bcdfg   Provisioning   Waiting for the control plane\x1b") || !strings.Contains(got, "and 23 more") {
		t.Errorf("got %d lines: %q", display.lines, got)
	}
}

func TestWithoutATerminalAQuestionNamesItsFlag(t *testing.T) {
	user := terminalUser{prompt.New(strings.NewReader("typed\n"), io.Discard, true), io.Discard}
	_, err := user.Ask(t.Context(), create.Question{Text: "Why it is needed.\nAddresses", Flag: "--addresses"})
	if err == nil || err.Error() != `cannot ask "Addresses" without a terminal: pass --addresses` {
		t.Errorf("got %v", err)
	}
}

func TestCreateClusterKnowsAFlagThatIsZeroFromOneThatIsLeftOut(t *testing.T) {
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	for args, says := range map[string]string{
		"":                                  "NAME is missing",
		"mine":                              "there are no credentials yet",
		"mine --control-plane-machines 0":   "--control-plane-machines is 0",
		"mine --on mixed --workers 0":       "no machine would be on MAAS",
		"mine --ssh-key absent":             "--ssh-key: open absent",
		"mine --bootstrap --context theirs": "remove either it, or --kubeconfig and --context",
	} {
		var out strings.Builder
		if status := Run(t.Context(), strings.Fields("create cluster "+args), &out, &out); status != 1 || !strings.Contains(strings.Join(strings.Fields(out.String()), " "), says) {
			t.Errorf("%s: status %d, output %q; want %q", args, status, out.String(), says)
		}
	}
}
