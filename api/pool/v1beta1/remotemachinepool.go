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
	// cluster names the Secrets that lead to the OpenShift cluster and its cloud.
	// +optional
	Cluster *ClusterReference `json:"cluster,omitempty"`

	// clusterDeploymentRef names a Hive ClusterDeployment in this namespace, which is only read.
	// +optional
	ClusterDeploymentRef *LocalReference `json:"clusterDeploymentRef,omitempty"`

	// name goes into the names of the MachineSets. No two pools of a cluster may share it.
	// +required
	// +kubebuilder:validation:MaxLength=58
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="self != 'master' && self != 'w'",message="the names master and w are reserved: choose another"
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="name is immutable: create another pool"
	Name string `json:"name"`

	// replicas is the number of machines in all zones together. With no autoscaling either, it is 0.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Replicas *int32 `json:"replicas,omitempty"`

	// autoscaling leaves the number of machines to the cluster's autoscaler.
	// +optional
	Autoscaling *Autoscaling `json:"autoscaling,omitempty"`

	// labels are for the Nodes of new machines.
	// +optional
	// +kubebuilder:validation:MaxProperties=256
	Labels map[string]string `json:"labels,omitempty"`

	// machineLabels are for new Machines. Keys that OpenShift selects Machines by are ignored.
	// +optional
	// +kubebuilder:validation:MaxProperties=256
	MachineLabels map[string]string `json:"machineLabels,omitempty"`

	// taints are for the Nodes of new machines. Of those with one key and effect, the first counts.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	Taints []Taint `json:"taints,omitempty"`

	// platform describes the machines. Only its zones and subnets can be changed.
	// +required
	Platform Platform `json:"platform"`

	// ignoreWorkerSecurity makes new MachineSets without the security settings of the cluster's
	// workers, such as IMDSv2, disk encryption keys, Secure Boot and confidential computing.
	// +optional
	IgnoreWorkerSecurity bool `json:"ignoreWorkerSecurity,omitempty"`

	// adoptExisting lets the pool take over MachineSets that have the names that it would give its
	// own, and the MachineAutoscalers of its sets.
	// +optional
	AdoptExisting bool `json:"adoptExisting,omitempty"`

	// adoptMachineSets names further MachineSets to take over, with their MachineAutoscalers. Each
	// keeps its name, and serves its zone.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=253
	AdoptMachineSets []string `json:"adoptMachineSets,omitempty"`

	// deletionPolicy says what becomes of the MachineSets when the pool is deleted. By default those
	// that it made are deleted, and those that it adopted stay. Delete deletes both, also when their
	// zone is dropped, and Orphan leaves both.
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
	// kubeconfigSecretRef names a Secret with a self-contained kubeconfig under the key kubeconfig.
	// +required
	KubeconfigSecretRef LocalReference `json:"kubeconfigSecretRef"`

	// credentialsSecretRef names a Secret with the cloud's credentials, in Hive's format. A pool that
	// lists its zones needs none on GCP, nor on AWS if it lists no subnets and each zone has workers.
	// +optional
	CredentialsSecretRef *LocalReference `json:"credentialsSecretRef,omitempty"`
}

// LocalReference names an object in the pool's namespace.
type LocalReference struct {
	// +required
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`
}

// Autoscaling bounds the number of machines in all zones together.
// +kubebuilder:validation:XValidation:rule="self.minReplicas <= self.maxReplicas",message="minReplicas must not be above maxReplicas"
type Autoscaling struct {
	// +required
	// +kubebuilder:validation:Minimum=0
	MinReplicas int32 `json:"minReplicas"`

	// +required
	// +kubebuilder:validation:Minimum=0
	MaxReplicas int32 `json:"maxReplicas"`
}

// TaintID is what tells taints apart.
type TaintID struct {
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=317
	Key string `json:"key"`

	// +required
	// +kubebuilder:validation:Enum=NoSchedule;PreferNoSchedule;NoExecute
	Effect corev1.TaintEffect `json:"effect"`
}

// Taint is a Node's taint.
type Taint struct {
	TaintID `json:",inline"`

	// +optional
	// +kubebuilder:validation:MaxLength=63
	Value string `json:"value,omitempty"`

	// +optional
	TimeAdded *metav1.Time `json:"timeAdded,omitempty"`
}

// RemoteMachinePool keeps one MachineSet for each zone in an OpenShift cluster.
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

	// +required
	Spec RemoteMachinePoolSpec `json:"spec"`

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
