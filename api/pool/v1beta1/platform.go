package v1beta1

// Platform describes the machines on the cluster's cloud.
// +kubebuilder:validation:XValidation:rule="[has(self.aws), has(self.azure), has(self.gcp)].exists_one(set, set)",message="set exactly one of aws, azure and gcp"
// +kubebuilder:validation:XValidation:rule="has(self.aws) == has(oldSelf.aws) && has(self.azure) == has(oldSelf.azure)",message="the cloud cannot be changed: create another pool"
type Platform struct {
	// aws describes EC2 instances on AWS.
	// +optional
	AWS *AWSPlatform `json:"aws,omitempty"`

	// azure describes virtual machines on Azure.
	// +optional
	Azure *AzurePlatform `json:"azure,omitempty"`

	// gcp describes Compute Engine instances on GCP.
	// +optional
	GCP *GCPPlatform `json:"gcp,omitempty"`
}

// Zones lists the zones that each get one MachineSet.
// +listType=atomic
// +kubebuilder:validation:MaxItems=32
// +kubebuilder:validation:items:MaxLength=63
// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
// +kubebuilder:validation:XValidation:rule="self.all(zone, self.exists_one(other, other == zone))",message="a zone is listed twice: remove the duplicate"
type Zones []string
