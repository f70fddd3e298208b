package doctor

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// coreObject has what is needed of any of Cluster API's kinds, in the contracts v1beta1 and v1beta2.
type coreObject struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		machineSpec
		Replicas             *int                     `json:"replicas"`
		ControlPlaneRef      reference                `json:"controlPlaneRef"`
		ControlPlaneEndpoint infrav1.APIEndpoint      `json:"controlPlaneEndpoint"`
		ClusterNetwork       clusterv1.ClusterNetwork `json:"clusterNetwork"`
		Template             machineTemplate          `json:"template"`
		MachineTemplate      machineTemplate          `json:"machineTemplate"`
		// InfrastructureTemplate is that of Talos's control plane, and of k3s's first version.
		InfrastructureTemplate reference `json:"infrastructureTemplate"`
	} `json:"spec"`
	raw *unstructured.Unstructured
}

type machineTemplate struct {
	machineSpec
	Spec machineSpec `json:"spec"`
}

type machineSpec struct {
	ClusterName       string    `json:"clusterName"`
	Version           string    `json:"version"`
	FailureDomain     string    `json:"failureDomain"`
	InfrastructureRef reference `json:"infrastructureRef"`
	Bootstrap         struct {
		ConfigRef      reference `json:"configRef"`
		DataSecretName string    `json:"dataSecretName"`
	} `json:"bootstrap"`
}

type reference struct{ APIGroup, APIVersion, Kind, Name string }

func (r reference) groupKind() schema.GroupKind {
	return schema.GroupKind{Group: cmp.Or(r.APIGroup, schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).Group), Kind: r.Kind}
}

func (o *coreObject) String() string { return o.Kind + " " + o.Namespace + "/" + o.Name }

// decode reports a field of the wrong type, and goes on without it.
func (s *desiredState) decode(from *unstructured.Unstructured) *coreObject {
	object := &coreObject{raw: from}
	if err := recode(from, object); err != nil {
		problem := err.Error()
		if wrong, is := errors.AsType[*json.UnmarshalTypeError](err); is {
			problem = strings.ReplaceAll(wrong.Field, "machineSpec.", "") + " cannot be a " + wrong.Value
		}
		s.Findings.Add(Fault, describe(from.GetKind(), from), problem, "correct it")
	}
	return object
}
