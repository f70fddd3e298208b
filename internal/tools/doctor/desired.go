package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels/format"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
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
	} `json:"spec"`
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
}

type reference struct{ APIGroup, APIVersion, Kind, Name string }

func (r reference) groupKind() schema.GroupKind {
	return schema.GroupKind{Group: cmp.Or(r.APIGroup, schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).Group), Kind: r.Kind}
}

func (o *coreObject) String() string { return o.Kind + " " + o.Namespace + "/" + o.Name }

// objectID names an object of the infrastructure group.
type objectID struct{ kind, namespace, name string }

// cluster is a Cluster, an infrastructure cluster of ours, or both.
type cluster struct {
	name, host string
	// infra is nil if it is another provider's, and backend is then zero.
	infra   infrav1.Cluster
	backend managerenv.Backend
	// lacking is the back end of the infrastructure that the Cluster names, if that does not exist.
	lacking  string
	domains  []string
	networks *networks

	// port is the Cluster's own, or zero.
	port int32
	// ranges are those from which its machines get addresses.
	ranges []*driver.AddressRange
	// hosted is true if its control plane's provider supplies the endpoint, and announced if kube-vip does so by ARP.
	hosted, announced bool
}

// group is machines that are made alike.
type group struct {
	name    string
	backend managerenv.Backend
	machine infrav1.Machine
	cluster *cluster
	machineSpec
	controlPlane bool
	// wanted includes those that hold an instance already.
	wanted, have int
	// holders are the machines that hold one.
	holders []infrav1.Machine
	// rolls is true if its machines get replaced.
	rolls bool
}

// desiredState is what the objects in a source ask for.
type desiredState struct {
	*evaluation
	clusters []*cluster
	groups   []*group

	byName map[client.ObjectKey]*cluster
	// owned has the groups under the label that their Machines bear.
	owned map[objectID]*group
	// ours holds the infrastructure objects that nothing has been seen to refer to yet.
	ours map[objectID]client.Object
	all  map[objectID]client.Object
}

func (e *evaluation) readDesired(ctx context.Context) (*desiredState, error) {
	s := &desiredState{evaluation: e, byName: map[client.ObjectKey]*cluster{}, owned: map[objectID]*group{}, ours: map[objectID]client.Object{}, all: map[objectID]client.Object{}}
	var order []objectID
	for _, b := range e.backends {
		own := kinds.All{Machines: []kinds.Kind[infrav1.Machine]{b.Machine}, Templates: []kinds.Kind[infrav1.MachineTemplate]{b.Template}}
		if b.Cluster != nil {
			own.Clusters = append(own.Clusters, *b.Cluster)
		}
		for _, kind := range slices.Concat(kinds.Of("", own.Clusters), kinds.Of("", own.Templates), kinds.Of("", own.Machines)) {
			objects, err := kind.List(ctx, e.source, client.InNamespace(e.namespace))
			if err != nil {
				return nil, err
			}
			for _, object := range objects {
				id := objectID{kind.Name, object.GetNamespace(), object.GetName()}
				s.ours[id], s.all[id], order = object, object, append(order, id)
			}
		}
	}
	for _, step := range []struct {
		kind string
		add  func(context.Context, *coreObject) error
	}{{clusterv1.ClusterKind, s.addCluster}, {"MachineDeployment", s.addSet}, {"MachineSet", s.addSet}, {"Machine", s.addMachine}} {
		if err := s.each(ctx, step.kind, step.add); err != nil {
			return nil, err
		}
	}
	for _, id := range order {
		if object := s.ours[id]; object != nil && object.GetDeletionTimestamp().IsZero() {
			s.addLoose(id, object)
		}
	}
	return s, nil
}

func (s *desiredState) each(ctx context.Context, kind string, add func(context.Context, *coreObject) error) error {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(clusterv1.GroupVersion.WithKind(kind + "List"))
	if err := s.source.List(ctx, list, client.InNamespace(s.namespace)); err != nil {
		return fmt.Errorf("listing %s objects: %w", kind, err)
	}
	for i := range list.Items {
		if err := add(ctx, s.decode(&list.Items[i])); err != nil {
			return err
		}
	}
	return nil
}

// decode reports a field of the wrong type, and goes on without it.
func (s *desiredState) decode(from *unstructured.Unstructured) *coreObject {
	object := &coreObject{}
	if err := recode(from, object); err != nil {
		problem := err.Error()
		if wrong, is := errors.AsType[*json.UnmarshalTypeError](err); is {
			problem = strings.ReplaceAll(wrong.Field, "machineSpec.", "") + " cannot be a " + wrong.Value
		}
		s.Findings.Add(Fault, describe(from.GetKind(), from), problem, "correct it")
	}
	return object
}

// backendOf reports false for another provider's kind.
func (s *desiredState) backendOf(kind string) (managerenv.Backend, bool) {
	for _, b := range s.backends {
		if kind == b.Machine.Name || kind == b.Template.Name || (b.Cluster != nil && kind == b.Cluster.Name) {
			return b, true
		}
	}
	return managerenv.Backend{}, false
}

// follow returns nil if the object is missing, which it reports, or if its kind is not ours.
func (s *desiredState) follow(from *coreObject, ref reference) (client.Object, managerenv.Backend) {
	b, ours := s.backendOf(ref.Kind)
	if !ours || ref.groupKind().Group != infrav1.GroupVersion.Group {
		return nil, managerenv.Backend{}
	}
	id := objectID{ref.Kind, from.Namespace, ref.Name}
	delete(s.ours, id)
	if s.all[id] == nil && from.DeletionTimestamp.IsZero() && !s.source.wasRefused(ref.groupKind(), client.ObjectKey{Namespace: id.namespace, Name: id.name}) {
		s.tellMissing(from.String(), ref.Kind, ref.Name)
	}
	return s.all[id], b
}

func (s *desiredState) addCluster(ctx context.Context, object *coreObject) error {
	infra, b := s.follow(object, object.Spec.InfrastructureRef)
	c := &cluster{name: object.Name, host: object.Spec.ControlPlaneEndpoint.Host, port: object.Spec.ControlPlaneEndpoint.Port, backend: b}
	if c.infra, _ = infra.(infrav1.Cluster); c.infra != nil {
		c.host = cmp.Or(c.host, c.infra.Endpoint().Host)
	} else if b.Cluster != nil {
		c.lacking = b.Name
	}
	c.networks = networksOf(object, c.host)
	s.byName[client.ObjectKey{Namespace: object.Namespace, Name: object.Name}] = c
	if !object.DeletionTimestamp.IsZero() {
		return nil
	}
	s.clusters = append(s.clusters, c)

	ref := object.Spec.ControlPlaneRef
	if ref.Name == "" {
		return nil
	}
	found, err := s.source.find(ctx, ref.groupKind(), client.ObjectKey{Namespace: object.Namespace, Name: ref.Name})
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		s.tellMissing(object.String(), ref.Kind, ref.Name)
		return nil
	} else if err != nil {
		return err
	}
	plane := s.decode(found)
	c.announced = strings.Contains(fmt.Sprint(found.Object["spec"]), "vip_arp")
	template := plane.Spec.MachineTemplate
	spec := machineSpec{ClusterName: object.Name, Version: plane.Spec.Version, InfrastructureRef: cmp.Or(template.Spec.InfrastructureRef, template.InfrastructureRef)}
	s.addGroup(plane, spec, objectID{clusterv1.MachineControlPlaneLabel, object.Namespace, object.Name})
	return nil
}

func (s *desiredState) addSet(_ context.Context, object *coreObject) error {
	spec, label := object.Spec.Template.Spec, clusterv1.MachineDeploymentNameLabel
	spec.ClusterName = cmp.Or(object.Spec.ClusterName, spec.ClusterName)
	if object.Kind == "MachineSet" {
		label = clusterv1.MachineSetNameLabel
	}
	if object.Kind != "MachineSet" || object.Labels[clusterv1.MachineDeploymentNameLabel] == "" {
		s.addGroup(object, spec, objectID{label, object.Namespace, format.MustFormatValue(object.Name)})
	}
	return nil
}

func (s *desiredState) addGroup(object *coreObject, spec machineSpec, label objectID) {
	found, b := s.follow(object, spec.InfrastructureRef)
	template, is := found.(infrav1.MachineTemplate)
	if !is || !object.DeletionTimestamp.IsZero() {
		return
	}
	s.owned[label] = s.add(&group{
		name: object.String(), backend: b, machine: machineOf(template), machineSpec: spec,
		controlPlane: label.kind == clusterv1.MachineControlPlaneLabel, wanted: ptr.Deref(object.Spec.Replicas, 1), rolls: true,
	})
}

func (s *desiredState) add(g *group) *group {
	g.cluster = cmp.Or(s.byName[client.ObjectKey{Namespace: g.machine.GetNamespace(), Name: g.ClusterName}], &cluster{name: g.ClusterName})
	s.groups = append(s.groups, g)
	return g
}

func (s *desiredState) addMachine(_ context.Context, object *coreObject) error {
	found, b := s.follow(object, object.Spec.InfrastructureRef)
	machine, is := found.(infrav1.Machine)
	if !is || !object.DeletionTimestamp.IsZero() {
		return nil
	}
	member := func(label, value string) *group { return s.owned[objectID{label, object.Namespace, value}] }
	g := cmp.Or(member(clusterv1.MachineDeploymentNameLabel, object.Labels[clusterv1.MachineDeploymentNameLabel]),
		member(clusterv1.MachineSetNameLabel, object.Labels[clusterv1.MachineSetNameLabel]))
	_, controlPlane := object.Labels[clusterv1.MachineControlPlaneLabel]
	if controlPlane {
		g = member(clusterv1.MachineControlPlaneLabel, object.Spec.ClusterName)
	}
	if g == nil {
		g = s.add(&group{name: describe(b.Machine.Name, machine), backend: b, machine: machine, machineSpec: object.Spec.machineSpec, controlPlane: controlPlane, wanted: 1})
	}
	g.cluster.networks.addMachine(machine)
	if holds(machine) {
		g.have, g.holders = g.have+1, append(g.holders, machine)
	}
	return nil
}

// addLoose is for an object that nothing refers to. In a cluster that is mostly a template of the past.
func (s *desiredState) addLoose(id objectID, object client.Object) {
	b, _ := s.backendOf(id.kind)
	if !s.offline {
		return
	}
	// Any version will do for the name of a hollow node's image.
	alone := &group{name: describe(id.kind, object), backend: b, machineSpec: machineSpec{Version: "v1"}, wanted: 1}
	switch object := object.(type) {
	case infrav1.Cluster:
		s.clusters = append(s.clusters, &cluster{name: id.name, host: object.Endpoint().Host, infra: object, backend: b})
	case infrav1.MachineTemplate:
		alone.machine = machineOf(object)
		s.add(alone)
	case infrav1.Machine:
		if alone.machine = object; !holds(object) {
			s.add(alone)
		}
	}
}

func machineOf(template infrav1.MachineTemplate) infrav1.Machine {
	machine := template.NewMachine()
	machine.SetNamespace(template.GetNamespace())
	machine.SetName(template.GetName())
	return machine
}

func holds(machine infrav1.Machine) bool {
	claim := kinds.OwnClaim(machine)
	return machine.Binding().ProviderID != "" || (claim != nil && claim.ID != "")
}
