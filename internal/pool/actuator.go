package pool

import (
	"context"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/runtime"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
)

// Cloud is one of the clouds that pools can be on.
type Cloud struct {
	Platform configv1.PlatformType
	// Actuator returns nil for a pool that is on another cloud.
	Actuator func(*Site) Actuator
	// Ask is the only function that calls the cloud. It only reads.
	Ask func(context.Context, Access, Question) (*poolv1.CloudAnswer, error)
}

// Site is a pool and its surroundings.
type Site struct {
	Pool    *poolv1.RemoteMachinePool
	Cluster *Cluster
	// Deployment is empty unless the pool names a ClusterDeployment.
	Deployment Deployment
}

// Deployment is what Hive's ClusterDeployment says of the cloud. The cluster's own word wins.
type Deployment struct {
	Region string
	// Tags are for AWS; ResourceGroup and CloudName for Azure.
	Tags                     map[string]string
	ResourceGroup, CloudName string
}

// Actuator knows what one pool's sets look like on its cloud. Its methods call nothing.
type Actuator interface {
	// Listed returns the pool's own zones, in the order in which replicas are spread over them.
	Listed() []string
	// InstanceType returns the pool's.
	InstanceType() string
	// Locate reports false for a provider spec of another cloud.
	Locate(machinev1.ProviderSpec) (Placement, bool)

	// Naming says what stands for the pool in names. It is given the sets that the pool has.
	Naming(sets []*machinev1.MachineSet) Naming
	// SetName names the set of a zone.
	SetName(stem, zone string) string

	// Question returns what the cloud must be asked, for zones or before a set can be made.
	Question() (Question, error)
	// Suffices reports whether a zone's set can be made with the answer, which may be nil.
	Suffices(answer *poolv1.CloudAnswer, zone string) bool
	// Zones chooses among those that the cloud offers.
	Zones(*poolv1.CloudAnswer) ([]string, error)
	// Template describes the machines of a zone.
	Template(answer *poolv1.CloudAnswer, zone string) (Template, error)

	// Guess stands in for the cloud, with what the cluster shows. Its notes say what it assumed.
	Guess() (answer *poolv1.CloudAnswer, notes []string, err error)
}

// Placement is what planning needs to know of any provider spec.
type Placement struct{ Zone, InstanceType string }

// Naming is an actuator's word on a pool's names.
type Naming struct {
	// Stem stands for the pool in the names of its sets. It is empty while Wait is set.
	Stem string
	// Lease, if set, is the one lease that the pool must hold before it makes a set. It may exist.
	Lease *coordinationv1.Lease
	// Wait is no error: the pool is woken when the cluster changes.
	Wait *Problem
}

// Template is the part of a new set that differs between clouds.
type Template struct {
	Role string
	// LabelSet asks for the role on the set too, as the installer has it on some clouds.
	LabelSet     bool
	ProviderSpec runtime.Object
}

// Question is all that a cloud is told. Pools with the same credentials and question share an answer.
type Question struct {
	Region string
	// Zones and Subnets are the pool's, on AWS.
	Zones, Subnets []string
	// SubnetNames are patterns for those that the installer would have made there.
	SubnetNames []string
	// InstanceType and CloudName are for Azure.
	InstanceType, CloudName string
	// Project is for GCP.
	Project string
}
