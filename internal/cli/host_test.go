package cli

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/host"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/tools/maintenance"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
)

func hostJob(mode infrav1.HostMode, steps ...host.Step) (*hostRun, *maintenance.Job, *strings.Builder) {
	out := &strings.Builder{}
	return &hostRun{terminalUser: terminalUser{out: out}, mode: mode, timeout: time.Hour}, &maintenance.Job{
		Wanted: &infrav1.HostMaintenance{ObjectMeta: metav1.ObjectMeta{Name: "pve1", CreationTimestamp: metav1.Now()}, Spec: infrav1.HostMaintenanceSpec{Mode: mode}},
		Site:   host.Site{Server: "https://pve1.example:8006", Host: driver.Host{ID: "pve1", Name: "pve1", Hypervisor: true, Liveness: driver.HostUp}},
		Plan:   &host.Plan{Mode: mode, Steps: steps},
	}, out
}

func hostStep(name string, action infrav1.HostAction, unplaced error) host.Step {
	step := host.Step{HostMachine: infrav1.HostMachine{Namespace: "default", Name: name, Cluster: "mine", Action: action}, Unplaced: unplaced}
	if unplaced != nil {
		step.Message = unplaced.Error()
	}
	return step
}

func TestAHostsPlanStartsWithAMissingTemplateAndFitsTheTerminal(t *testing.T) {
	const command = "mv /etc/pve/nodes/pve1/qemu-server/9000.conf /etc/pve/nodes/pve2/qemu-server/"
	noTemplate := fmt.Errorf("%w, because the template is on pve1: run `%s`. Then wait", driver.ErrNoTemplate, command)
	run, job, out := hostJob(infrav1.HostDead,
		hostStep("large", infrav1.HostActionNoRoom, fmt.Errorf("no host has 64 GiB%s: free some memory", strings.Repeat(" at all", 20))),
		hostStep("first", infrav1.HostActionNoRoom, noTemplate), hostStep("second", infrav1.HostActionNoRoom, noTemplate),
		hostStep(strings.Repeat("long", 15)+"\x1b[2J", infrav1.HostActionReplace, nil))
	if err := run.showPlan(job); err == nil || !strings.Contains(err.Error(), "3 machines cannot be replaced yet, so nothing was changed") {
		t.Errorf("the error is %v", err)
	}
	shown := out.String()
	if !strings.HasPrefix(shown, "Problem: 2 machines: no VM can be cloned") || !strings.Contains(shown, "\n  "+command+"\n") || strings.Contains(shown, "\x1b") {
		t.Errorf("got:\n%s", shown)
	}
	for line := range strings.SplitSeq(shown, "\n") {
		if len(line) > 80 {
			t.Errorf("too long: %s", line)
		}
	}
	if run.withoutRoom = true; run.showPlan(job) != nil {
		t.Error("--without-room is not heeded")
	}
}

func TestAnEvacuationThatCannotWorkIsRefused(t *testing.T) {
	for says, c := range map[string]struct {
		action   infrav1.HostAction
		liveness driver.Liveness
	}{
		"no room for 1 machine":   {infrav1.HostActionNoRoom, driver.HostUp},
		"no machine can leave":    {infrav1.HostActionBlocked, driver.HostUp},
		"nodeyard host dead pve1": {infrav1.HostActionMigrate, driver.HostDown},
	} {
		run, job, _ := hostJob(infrav1.HostEvacuate, hostStep("worker", c.action, nil))
		if job.Site.Host.Liveness = c.liveness; !strings.Contains(fmt.Sprint(run.showPlan(job)), says) {
			t.Errorf("the error is %v, want %q", run.showPlan(job), says)
		}
	}
}

// followedDeath is a second run, after the last old machine has gone. Its cluster has one of two workers, and that one is ill.
func followedDeath(t *testing.T, reason string) (*hostRun, *maintenance.Job, *strings.Builder) {
	t.Helper()
	run, job, out := hostJob(infrav1.HostDead)
	job.Records = []infrav1.NodeyardReservation{{Spec: infrav1.NodeyardReservationSpec{Holder: "default/old", Abandoned: &infrav1.AbandonedInstance{ClusterName: "mine"}}}}
	conditions.Set(job.Wanted, metav1.Condition{Type: infrav1.EvacuatedCondition, Status: conditions.BoolToStatus(reason == infrav1.HostEmptyReason), Reason: reason, Message: "pve1 is " + reason})
	cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "mine"}}
	// Its control plane is hosted, and has no Machines.
	cluster.Status.ControlPlane = &clusterv1.ClusterControlPlaneStatus{DesiredReplicas: new(int32(2))}
	set := &clusterv1.MachineSet{ObjectMeta: joinedMachine("set", 0).ObjectMeta, Spec: clusterv1.MachineSetSpec{Replicas: new(int32(2))}}
	scheme, err := managerenv.NewScheme()
	if err != nil {
		t.Fatal(err)
	}
	job.Tool = &maintenance.Tool{Kube: fake.NewClientBuilder().WithScheme(scheme).WithObjects(job.Wanted, cluster, set, joinedMachine("ill", -time.Hour)).Build()}
	return run, job, out
}

func joinedMachine(name string, created time.Duration) *clusterv1.Machine {
	m := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{
		Namespace: "default", Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: "mine"}, CreationTimestamp: metav1.NewTime(time.Now().Add(created)),
	}}
	m.Status.NodeRef.Name = name
	return m
}

func TestADeathIsFollowedUntilTheSuccessorIsAvailable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run, job, out := followedDeath(t, infrav1.HostEmptyReason)
		ended, successor := make(chan error, 1), joinedMachine("successor", time.Minute)
		go func() { ended <- run.follow(t.Context(), job) }()
		for _, next := range []func() error{
			func() error { return job.Kube.Create(t.Context(), successor) },
			func() error {
				conditions.Set(successor, metav1.Condition{Type: clusterv1.MachineAvailableCondition, Status: metav1.ConditionTrue, Reason: "Available"})
				return job.Kube.Update(t.Context(), successor)
			},
		} {
			if time.Sleep(time.Minute); len(ended) > 0 {
				t.Fatalf("it has ended too soon:\n%s", out)
			}
			if err := next(); err != nil {
				t.Fatal(err)
			}
		}
		if err := <-ended; err != nil || !strings.Contains(out.String(), "1 of 2 are available") {
			t.Errorf("%v:\n%s", err, out)
		}
	})
}

func TestFollowingAHostSaysWhyItEnds(t *testing.T) {
	for says, c := range map[string]struct {
		reason string
		after  func(context.Context, context.CancelFunc, *maintenance.Job) error
	}{
		"pve1 is HostAlive":   {reason: infrav1.HostAliveReason},
		"not done after 1m0s": {reason: infrav1.HostUnprovenReason},
		"run the command again": {infrav1.HostEvacuatingReason, func(_ context.Context, interrupt context.CancelFunc, _ *maintenance.Job) error {
			interrupt()
			return nil
		}},
		"changed or deleted": {infrav1.HostEvacuatingReason, func(ctx context.Context, _ context.CancelFunc, job *maintenance.Job) error {
			return job.Kube.Delete(ctx, &infrav1.HostMaintenance{ObjectMeta: metav1.ObjectMeta{Name: "pve1"}})
		}},
	} {
		synctest.Test(t, func(t *testing.T) {
			run, job, _ := followedDeath(t, c.reason)
			if c.reason == infrav1.HostUnprovenReason {
				run.timeout = time.Minute
			}
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			if c.after != nil {
				time.AfterFunc(5*time.Second, func() {
					if err := c.after(ctx, interrupt, job); err != nil {
						t.Error(err)
					}
				})
			}
			if err := run.follow(ctx, job); !strings.Contains(fmt.Sprint(err), says) {
				t.Errorf("the error is %v, want %q", err, says)
			}
		})
	}
}
