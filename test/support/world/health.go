package world

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// AwaitLinked waits for the machine's Node, and links it.
func (m Machine) AwaitLinked() Machine {
	w := m.world
	w.T.Helper()
	m.AwaitRunning()
	w.Await("the Node", func() bool { return m.Node() != nil && m.Infra().Binding().Claim.BootstrapMedium == "" })
	return m.Link()
}

// Link does what Cluster API does for a member of a MachineSet whose Node has come.
func (m Machine) Link() Machine {
	m.world.T.Helper()
	m.EditOwner(func(owner *clusterv1.Machine) {
		owner.Spec.ProviderID = m.Infra().Binding().ProviderID
		owner.OwnerReferences = []metav1.OwnerReference{{APIVersion: clusterv1.GroupVersion.String(), Kind: "MachineSet", Name: "set", Controller: new(true)}}
	})
	m.EditOwnerStatus(func(owner *clusterv1.Machine) { owner.Status.NodeRef.Name = m.Node().Name })
	m.SetNodeReady(true)
	return m
}

// Node returns the one that has the machine's provider ID, or nil.
func (m Machine) Node() *corev1.Node {
	m.world.T.Helper()
	var nodes corev1.NodeList
	m.world.Must(m.world.Workload.List(m.world.ctx, &nodes))
	providerID := m.Infra().Binding().ProviderID
	if i := slices.IndexFunc(nodes.Items, func(n corev1.Node) bool { return n.Spec.ProviderID == providerID }); i >= 0 {
		return &nodes.Items[i]
	}
	return nil
}

// SetNodeReady has the Node report now, or fall silent.
func (m Machine) SetNodeReady(ready bool) {
	m.world.T.Helper()
	m.world.Must(m.world.setNodeReady(m.Node().Name, map[bool]corev1.ConditionStatus{true: corev1.ConditionTrue, false: corev1.ConditionUnknown}[ready]))
}

// Owner returns the Machine.
func (m Machine) Owner() *clusterv1.Machine {
	m.world.T.Helper()
	return get(m.world, m.Key, &clusterv1.Machine{})
}

// OwnerCondition returns one of the Machine's conditions, or the zero one.
func (m Machine) OwnerCondition(conditionType string) metav1.Condition {
	return ptr.Deref(conditions.Get(m.Owner(), conditionType), metav1.Condition{})
}

// EditOwnerStatus changes the Machine's status.
func (m Machine) EditOwnerStatus(edit func(*clusterv1.Machine)) {
	m.world.T.Helper()
	m.world.Must(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		owner := m.Owner()
		edit(owner)
		return m.world.Kube.Status().Update(m.world.ctx, owner)
	}))
}

// Hang silences the Node, and has it found unhealthy.
func (m Machine) Hang(strategy infrav1.RemediationStrategy) {
	m.world.T.Helper()
	m.SetNodeReady(false)
	m.FailHealthCheck(clusterv1.MachineHealthCheckUnhealthyNodeReason, strategy)
}

// FailHealthCheck does what a MachineHealthCheck does, in its order: the request, and then the verdict.
func (m Machine) FailHealthCheck(reason string, strategy infrav1.RemediationStrategy) {
	m.world.T.Helper()
	m.EditCheck(func(*clusterv1.MachineHealthCheck) {})
	m.Request(strategy)
	m.EditOwnerStatus(func(owner *clusterv1.Machine) {
		conditions.Set(owner, metav1.Condition{Type: clusterv1.MachineHealthCheckSucceededCondition, Status: metav1.ConditionFalse, Reason: reason})
		conditions.Set(owner, metav1.Condition{
			Type: clusterv1.MachineExternallyRemediatedCondition, Status: metav1.ConditionFalse, Reason: clusterv1.MachineExternallyRemediatedWaitingForRemediationReason,
		})
	})
}

// EditCheck changes the MachineHealthCheck of the machine's cluster, which it first makes if there is
// none. Cluster API then notes on it whether it is paused.
func (m Machine) EditCheck(edit func(*clusterv1.MachineHealthCheck)) {
	w := m.world
	w.T.Helper()
	stored := m.Check()
	check := stored.DeepCopy()
	if check == nil {
		cluster := m.Owner().Spec.ClusterName
		check = &clusterv1.MachineHealthCheck{ObjectMeta: metav1.ObjectMeta{Namespace: m.Key.Namespace, Name: cluster}}
		check.Spec.ClusterName = cluster
		check.Spec.Checks.UnhealthyNodeConditions = []clusterv1.UnhealthyNodeCondition{
			{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}, {Type: corev1.NodeDiskPressure, Status: corev1.ConditionTrue},
		}
		check.Spec.Remediation.TemplateRef = clusterv1.MachineHealthCheckRemediationTemplateReference{
			APIVersion: infrav1.GroupVersion.String(), Kind: "RebootRemediationTemplate", Name: "reboot",
		}
	}
	if !conditions.Has(check, clusterv1.MachineHealthCheckRemediationAllowedCondition) {
		conditions.Set(check, metav1.Condition{Type: clusterv1.MachineHealthCheckRemediationAllowedCondition, Status: metav1.ConditionTrue})
	}
	edit(check)
	conditions.Set(check, metav1.Condition{Type: clusterv1.PausedCondition, Status: conditions.BoolToStatus(annotations.HasPaused(check))})
	if stored == nil {
		w.Must(w.Kube.Create(w.ctx, check))
	} else if !equality.Semantic.DeepEqual(stored, check) {
		w.Must(w.Kube.Update(w.ctx, check))
	}
}

// Check returns the MachineHealthCheck of the machine's cluster, or nil.
func (m Machine) Check() *clusterv1.MachineHealthCheck {
	m.world.T.Helper()
	return get(m.world, client.ObjectKey{Namespace: m.Key.Namespace, Name: m.Owner().Spec.ClusterName}, &clusterv1.MachineHealthCheck{})
}

// Request creates a remediation, and nothing else.
func (m Machine) Request(strategy infrav1.RemediationStrategy) {
	m.world.T.Helper()
	m.world.Must(m.world.Kube.Create(m.world.ctx, &infrav1.RebootRemediation{
		ObjectMeta: metav1.ObjectMeta{Namespace: m.Key.Namespace, Name: m.Key.Name}, Spec: infrav1.RemediationSpec{Strategy: strategy},
	}))
}

// Recover has the Node report again and found healthy, and waits for the remediation to go.
func (m Machine) Recover() {
	m.world.T.Helper()
	m.SetNodeReady(true)
	m.PassHealthCheck()
}

// PassHealthCheck reports the machine healthy, and waits for the remediation to go.
func (m Machine) PassHealthCheck() {
	m.world.T.Helper()
	m.ReportHealthy()
	m.world.Await("the remediation to go", func() bool { return m.Remediation() == nil })
}

// ReportHealthy does what a MachineHealthCheck does, in its order.
func (m Machine) ReportHealthy() {
	w := m.world
	w.T.Helper()
	w.Must(client.IgnoreNotFound(w.Kube.Delete(w.ctx, &infrav1.RebootRemediation{ObjectMeta: metav1.ObjectMeta{Namespace: m.Key.Namespace, Name: m.Key.Name}})))
	m.EditOwnerStatus(func(owner *clusterv1.Machine) {
		conditions.Set(owner, metav1.Condition{Type: clusterv1.MachineHealthCheckSucceededCondition, Status: metav1.ConditionTrue, Reason: clusterv1.MachineHealthCheckSucceededReason})
	})
}

// Remediation returns the machine's, or nil.
func (m Machine) Remediation() *infrav1.RebootRemediation {
	m.world.T.Helper()
	return get(m.world, m.Key, &infrav1.RebootRemediation{})
}

// AwaitRemediating waits until the remediation has that reason, and returns the message.
func (m Machine) AwaitRemediating(reason string) string {
	m.world.T.Helper()
	m.world.Await("the remediation of "+m.Key.Name+" to be "+reason, func() bool { return conditions.GetReason(m.Remediation(), infrav1.RemediatingCondition) == reason })
	return conditions.GetMessage(m.Remediation(), infrav1.RemediatingCondition)
}

// HandedBack reports whether the Machine's owner has been asked to replace it.
func (m Machine) HandedBack() bool {
	return m.OwnerCondition(clusterv1.MachineOwnerRemediatedCondition).Status == metav1.ConditionFalse
}

// Reboot takes the machine through a remediation that works.
func (m Machine) Reboot() {
	m.world.T.Helper()
	m.Hang(infrav1.RemediationStrategy{})
	m.AwaitRemediating(infrav1.WaitingForRecoveryReason)
	m.AwaitRunning().Recover()
}
