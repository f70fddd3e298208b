package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Kind is the name of the kind.
const Kind = "RemoteMachinePool"

// Metadata of a pool.
const (
	// Finalizer keeps a pool until its MachineSets are gone.
	Finalizer = "nodeyard.io/remote-machine-pool"
	// InfrastructureNameAnnotation binds a pool to the cluster that it first reached. Without it, a
	// changed kubeconfig would leave the pool's machines behind in one cluster and double them in another.
	InfrastructureNameAnnotation = "nodeyard.io/infrastructure-name"
	// AbandonAnnotation, set to "true", ends a pool's deletion without a call to its cluster.
	AbandonAnnotation = "nodeyard.io/abandon"

	// ImageAnnotation names the image on AWS and GCP, as it does for Hive.
	ImageAnnotation = "hive.openshift.io/image-id-override"
	// SecurityGroupAnnotation names a further security group on AWS by its Name tag, as it does for Hive.
	SecurityGroupAnnotation = "hive.openshift.io/extra-worker-security-group"
)

// Metadata of what a pool owns in its cluster.
const (
	// PoolLabel holds the pool's spec.name.
	PoolLabel = "nodeyard.io/machine-pool"
	// MarkAnnotation says which pool owns the object, and which of its labels and taints.
	MarkAnnotation = "nodeyard.io/mark"
)

// RemoteMachinePoolSpec has the fields of Hive's MachinePool.
// +kubebuilder:validation:XValidation:rule="has(self.cluster) != has(self.clusterDeploymentRef)",message="set either cluster or clusterDeploymentRef"
// +kubebuilder:validation:XValidation:rule="!has(self.replicas) || !has(self.autoscaling)",message="replicas and autoscaling exclude each other: remove one"
// +kubebuilder:validation:XValidation:rule="!has(self.platform.aws) || self.name != 'edge'",message="the name edge is reserved on AWS, for Local Zones: choose another"
// +kubebuilder:validation:XValidation:rule="!has(self.platform.gcp) || !self.name.contains('.')",message="the name of an instance on GCP cannot have a dot: choose another name"
type RemoteMachinePoolSpec struct {
	// cluster names the Secrets that give access to the OpenShift cluster and its cloud. Set exactly one of `cluster`
	// and `clusterDeploymentRef`.
	// +optional
	Cluster *ClusterReference `json:"cluster,omitempty"`

	// clusterDeploymentRef names a Hive ClusterDeployment in the pool's namespace. Nodeyard reads the kubeconfig and
	// the cloud credentials from it, and never changes it.
	// +optional
	ClusterDeploymentRef *LocalReference `json:"clusterDeploymentRef,omitempty"`

	// name is the pool's name in the OpenShift cluster, and becomes part of each MachineSet's name. It is immutable,
	// and must be unique among the pools of that cluster. The names `master` and `w` are reserved, and so is `edge` on
	// AWS. On GCP, the name cannot contain a dot.
	// +required
	// +kubebuilder:validation:MaxLength=58
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="self != 'master' && self != 'w'",message="the names master and w are reserved: choose another"
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="name is immutable: create another pool"
	Name string `json:"name"`

	// replicas is the total number of machines. Nodeyard spreads them evenly over the zones. You cannot set both
	// `replicas` and `autoscaling`. If you set neither, the pool has no machines.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Replicas *int32 `json:"replicas,omitempty"`

	// autoscaling lets the OpenShift cluster's autoscaler choose the number of machines. Nodeyard spreads the minimum
	// and the maximum evenly over the zones.
	// +optional
	Autoscaling *Autoscaling `json:"autoscaling,omitempty"`

	// labels are added to the Nodes of new machines. A change does not affect existing machines.
	// +optional
	// +kubebuilder:validation:MaxProperties=256
	Labels map[string]string `json:"labels,omitempty"`

	// machineLabels are added to new Machine objects. Nodeyard ignores the keys that OpenShift uses to select
	// Machines.
	// +optional
	// +kubebuilder:validation:MaxProperties=256
	MachineLabels map[string]string `json:"machineLabels,omitempty"`

	// taints are added to the Nodes of new machines. If several taints have the same key and effect, Nodeyard uses the
	// first.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	Taints []Taint `json:"taints,omitempty"`

	// platform describes the machines. Set exactly one of `aws`, `azure` and `gcp`. Only `zones` and `subnets` can be
	// changed later. To change anything else, create another pool.
	// +required
	Platform Platform `json:"platform"`

	// ignoreWorkerSecurity stops new MachineSets from inheriting the security settings of the cluster's workers, such
	// as IMDSv2, disk encryption keys, Secure Boot and confidential computing. The default is false.
	// +optional
	IgnoreWorkerSecurity bool `json:"ignoreWorkerSecurity,omitempty"`

	// adoptExisting lets the pool adopt existing MachineSets that have the names that the pool would give its own. The
	// pool also adopts their MachineAutoscalers. The default is false.
	// +optional
	AdoptExisting bool `json:"adoptExisting,omitempty"`

	// adoptMachineSets lists existing MachineSets to adopt, whatever their names, together with their
	// MachineAutoscalers. Each one keeps its name, and becomes the pool's MachineSet for its zone.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=253
	AdoptMachineSets []string `json:"adoptMachineSets,omitempty"`

	// deletionPolicy says what happens to the MachineSets when you delete the pool. By default Nodeyard deletes the
	// MachineSets that the pool created, and leaves adopted ones running. `Delete` also deletes adopted MachineSets,
	// both with the pool and when you remove their zone. `Orphan` leaves all MachineSets running when you delete the
	// pool. It does not protect a MachineSet that the pool created when you remove its zone: that one is deleted.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
}

// DeletionPolicy says what becomes of the MachineSets when their pool is deleted.
// +kubebuilder:validation:Enum=Delete;Orphan
type DeletionPolicy string

const (
	// DeleteSets deletes them, adopted ones too, and waits until their Machines are gone.
	DeleteSets DeletionPolicy = "Delete"
	// OrphanSets leaves them and their autoscalers running, without the pool's marks.
	OrphanSets DeletionPolicy = "Orphan"
)

// ClusterReference names Secrets in the pool's namespace.
type ClusterReference struct {
	// kubeconfigSecretRef names a Secret with the OpenShift cluster's kubeconfig under the key `kubeconfig`. The
	// kubeconfig must contain its token or certificates, and cannot refer to files or commands.
	// +required
	KubeconfigSecretRef LocalReference `json:"kubeconfigSecretRef"`

	// credentialsSecretRef names a Secret with the cloud credentials, in Hive's format. On GCP you can leave it out if
	// the pool lists its zones. On AWS you can leave it out if the pool lists its zones, lists no subnets, and each
	// zone already has workers.
	// +optional
	CredentialsSecretRef *LocalReference `json:"credentialsSecretRef,omitempty"`
}

// LocalReference names an object in the pool's namespace.
type LocalReference struct {
	// name is the name of the object, in the pool's namespace.
	// +required
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`
}

// Autoscaling bounds the number of machines in all zones together.
// +kubebuilder:validation:XValidation:rule="self.minReplicas <= self.maxReplicas",message="minReplicas must not be above maxReplicas"
type Autoscaling struct {
	// minReplicas is the minimum number of machines in all zones together. It cannot be more than `maxReplicas`.
	// +required
	// +kubebuilder:validation:Minimum=0
	MinReplicas int32 `json:"minReplicas"`

	// maxReplicas is the maximum number of machines in all zones together.
	// +required
	// +kubebuilder:validation:Minimum=0
	MaxReplicas int32 `json:"maxReplicas"`
}

// TaintID is what tells taints apart.
type TaintID struct {
	// key is the key of the taint.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=317
	Key string `json:"key"`

	// effect is the effect of the taint.
	// +required
	// +kubebuilder:validation:Enum=NoSchedule;PreferNoSchedule;NoExecute
	Effect corev1.TaintEffect `json:"effect"`
}

// Taint is a Node's taint.
type Taint struct {
	TaintID `json:",inline"`

	// value is the value of the taint.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Value string `json:"value,omitempty"`

	// timeAdded is the time when the taint was added. You can leave it out.
	// +optional
	TimeAdded *metav1.Time `json:"timeAdded,omitempty"`
}

// RemoteMachinePool manages a group of machines in a remote OpenShift cluster on AWS, Azure or GCP. It keeps one
// MachineSet in that cluster for each zone.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=remotemachinepools,scope=Namespaced,shortName=rmp,categories=nodeyard
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.status.infrastructureName`
// +kubebuilder:printcolumn:name="Pool",type=string,JSONPath=`.spec.name`
// +kubebuilder:printcolumn:name="Replicas",type=integer,JSONPath=`.status.replicas`
// +kubebuilder:printcolumn:name="Running",type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Zones",type=string,JSONPath=`.status.zones`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type RemoteMachinePool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec describes the pool. It accepts the fields of Hive's MachinePool.
	// +required
	Spec RemoteMachinePoolSpec `json:"spec"`

	// status is the state of the pool's MachineSets, as Nodeyard last saw it.
	// +optional
	Status RemoteMachinePoolStatus `json:"status,omitzero"`
}

// GetConditions returns the conditions.
func (p *RemoteMachinePool) GetConditions() []metav1.Condition { return p.Status.Conditions }

// SetConditions replaces the conditions.
func (p *RemoteMachinePool) SetConditions(conditions []metav1.Condition) {
	p.Status.Conditions = conditions
}

// RemoteMachinePoolList is a list of RemoteMachinePools.
// +kubebuilder:object:root=true
type RemoteMachinePoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []RemoteMachinePool `json:"items"`
}
