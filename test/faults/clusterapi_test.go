package faults_test

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// machineNames are few, so that they are used again.
var machineNames = [...]string{"cp-a", "cp-b", "worker-a", "worker-b"}

// machine is what the run itself knows of one, whatever its object says.
type machine struct {
	world.Machine
	leaving bool
	// robbedOf is the mark of the instance that an admin has taken away from it.
	robbedOf string
	// bound is set when the machine gets its provider ID, and hostname and starts when it is first Ready.
	bound    *infrav1.MachineBinding
	hostname string
	starts   int
	// hung is true from the Node's silence until the machine is back.
	hung bool
	// rebootedAt is the time of the last power cut before it hung.
	rebootedAt *metav1.Time
	migrations migrations
}

func (m *machine) controlPlane() bool { return strings.HasPrefix(m.Key.Name, "cp") }

// view is the state of the management cluster and the back end. Its objects must not be changed.
type view struct {
	cluster      *clusterv1.Cluster
	infraCluster infrav1.Cluster
	infra        map[string]infrav1.Machine
	owners       map[string]*clusterv1.Machine
	remediations map[string]infrav1.Remediation
	secrets      map[string]*corev1.Secret
	held         map[string]sim.Instance
}

func (r *run) look() {
	v := view{
		infra: map[string]infrav1.Machine{}, owners: map[string]*clusterv1.Machine{}, remediations: map[string]infrav1.Remediation{},
		secrets: map[string]*corev1.Secret{}, held: map[string]sim.Instance{},
	}
	for _, object := range r.Objects() {
		switch object := object.(type) {
		case *clusterv1.Cluster:
			v.cluster = object
		case infrav1.Cluster:
			v.infraCluster = object
		case infrav1.Machine:
			v.infra[object.GetName()] = object
		case *clusterv1.Machine:
			v.owners[object.Name] = object
		case infrav1.Remediation:
			v.remediations[object.GetName()] = object
		case *corev1.Secret:
			v.secrets[object.Name] = object
		}
	}
	for _, instance := range r.Rig.Held() {
		v.held[instance.ID] = instance
	}
	r.seen = v
}

func (r *run) infraOf(m *machine) infrav1.Machine { return r.seen.infra[m.Key.Name] }

func (r *run) claimOf(m *machine) infrav1.MachineClaim {
	return ptr.Deref(r.infraOf(m).Binding().Claim, infrav1.MachineClaim{})
}

func (r *run) robbed(m *machine) bool { return m.robbedOf != "" && m.robbedOf == r.claimOf(m).Mark }

func (r *run) remove(object client.Object) {
	r.Must(client.IgnoreNotFound(r.Kube.Delete(r.T.Context(), object)))
}

// playClusterAPI does what Cluster API's controllers would, on what was last seen.
func (r *run) playClusterAPI() {
	v := r.seen
	provisioned := r.Rig.Backend().Cluster == nil || (v.infraCluster != nil && ptr.Deref(v.infraCluster.SharedStatus().Initialization.Provisioned, false))
	if v.cluster != nil && provisioned && v.cluster.Status.Initialization.InfrastructureProvisioned == nil {
		r.cluster.AwaitProvisioned()
	}
	if v.secrets[r.cluster.Key.Name] == nil && !r.secretDeleted {
		r.SetSecret(r.cluster.Key, r.Rig.Credentials(world.Server))
	}
	r.machines = slices.DeleteFunc(r.machines, func(m *machine) bool {
		if r.infraOf(m) == nil {
			r.clearAway(m)
		}
		return r.infraOf(m) == nil
	})
	for _, m := range r.machines {
		if m.hung && !m.leaving {
			r.checkHealth(m)
		}
		if r.calm && !m.leaving {
			r.replaceIfBeyondHelp(m)
		}
	}
}

// clearAway removes what goes with a Machine once its infrastructure has.
func (r *run) clearAway(m *machine) {
	named := metav1.ObjectMeta{Namespace: m.Key.Namespace, Name: m.Key.Name}
	r.remove(&infrav1.RebootRemediation{ObjectMeta: named})
	if r.seen.owners[m.Key.Name] != nil {
		m.DeleteOwner()
	}
	var nodes corev1.NodeList
	r.Must(r.Workload.List(r.T.Context(), &nodes))
	for _, node := range nodes.Items {
		if m.bound != nil && node.Spec.ProviderID == m.bound.ProviderID {
			r.Must(r.Workload.Delete(r.T.Context(), &node))
		}
	}
}

// checkHealth is the MachineHealthCheck of a hung machine, which one reboot mends.
func (r *run) checkHealth(m *machine) {
	reboot, owner := r.claimOf(m).Reboot, r.seen.owners[m.Key.Name]
	back := reboot != nil && !reboot.UnderWay() && !reboot.PoweredOff.Equal(m.rebootedAt) &&
		conditions.IsTrue(r.infraOf(m), infrav1.ReadyCondition) && r.StartsOf(m.hostname) > m.starts
	switch {
	case conditions.IsFalse(owner, clusterv1.MachineOwnerRemediatedCondition):
		r.delete(m)
	case back:
		m.hung, m.starts = false, m.starts+1
		m.SetNodeReady(true)
		m.ReportHealthy()
	// A node in the manager also comes back when that starts.
	case r.Rig.Traits().Instant && r.seen.remediations[m.Key.Name] != nil && !reboot.UnderWay() && m.Node() != nil && util.IsNodeReady(m.Node()):
		m.hung, m.starts = false, r.StartsOf(m.hostname)
		m.ReportHealthy()
	case r.seen.remediations[m.Key.Name] == nil && m.Node() != nil:
		m.Link().Hang(infrav1.RemediationStrategy{Cooldown: &metav1.Duration{}, Timeout: &metav1.Duration{Duration: time.Hour}})
	}
}

func (r *run) beyondHelp(m *machine) bool {
	return r.infraOf(m) != nil && slices.Contains([]infrav1.MachinePhase{infrav1.MachineLost, infrav1.MachineFailed}, r.infraOf(m).SharedStatus().Phase)
}

func (r *run) replaceIfBeyondHelp(m *machine) {
	switch phase := r.infraOf(m).SharedStatus().Phase; {
	case phase == infrav1.MachineLost && r.robbed(m), phase == infrav1.MachineFailed && r.mayFail:
		r.delete(m)
	case phase == infrav1.MachineLost, phase == infrav1.MachineFailed:
		r.violate("%s is %s without cause: %s", m.Key.Name, phase, conditions.GetMessage(r.infraOf(m), infrav1.ReadyCondition))
	}
}

func (r *run) delete(m *machine) {
	m.leaving = true
	r.remove(r.infraOf(m))
}
