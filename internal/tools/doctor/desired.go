package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels/format"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
)

// objectID names an object of the infrastructure group.
type objectID struct{ kind, namespace, name string }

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
	// uses has the objects that each Cluster is made of.
	uses map[client.ObjectKey][]setKey
	// survey is true for a reading that only finds out what there is, in all clusters.
	survey bool
}

func (e *evaluation) readDesired(ctx context.Context) (*desiredState, error) {
	if e.change != nil {
		if err := e.change.findConcerned(ctx, e); err != nil {
			return nil, err
		}
	}
	return e.readState(ctx, false)
}

// survey reads a source, and reports nothing.
func (e *evaluation) survey(ctx context.Context, from source) (*desiredState, error) {
	quiet := newEvaluation(from, e.manager, e.namespace)
	quiet.backends, quiet.change = e.backends, e.change
	return quiet.readState(ctx, true)
}

func (e *evaluation) readState(ctx context.Context, survey bool) (*desiredState, error) {
	s := &desiredState{
		evaluation: e, survey: survey, byName: map[client.ObjectKey]*cluster{}, owned: map[objectID]*group{},
		ours: map[objectID]client.Object{}, all: map[objectID]client.Object{}, uses: map[client.ObjectKey][]setKey{},
	}
	var order []objectID
	for _, namespace := range e.namespaces() {
		found, err := s.readOurs(ctx, namespace)
		if err != nil {
			return nil, err
		}
		order = append(order, found...)
		for _, step := range []struct {
			kind string
			add  func(context.Context, *coreObject) error
		}{{clusterv1.ClusterKind, s.addCluster}, {"MachineDeployment", s.addSet}, {"MachineSet", s.addSet}, {"Machine", s.addMachine}} {
			if err := s.each(ctx, namespace, step.kind, step.add); err != nil {
				return nil, err
			}
		}
	}
	for _, id := range order {
		if object := s.ours[id]; object != nil && object.GetDeletionTimestamp().IsZero() {
			if err := s.addLoose(ctx, id, object); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

func (s *desiredState) readOurs(ctx context.Context, namespace string) (order []objectID, _ error) {
	for _, b := range s.backends {
		own := kinds.All{Machines: []kinds.Kind[infrav1.Machine]{b.Machine}, Templates: []kinds.Kind[infrav1.MachineTemplate]{b.Template}}
		if b.Cluster != nil {
			own.Clusters = append(own.Clusters, *b.Cluster)
		}
		for _, kind := range slices.Concat(kinds.Of("", own.Clusters), kinds.Of("", own.Templates), kinds.Of("", own.Machines)) {
			objects, err := kind.List(ctx, s.source, client.InNamespace(namespace))
			if err != nil {
				return nil, err
			}
			for _, object := range objects {
				id := objectID{kind.Name, object.GetNamespace(), object.GetName()}
				s.ours[id], s.all[id], order = object, object, append(order, id)
			}
		}
	}
	return order, nil
}

func (s *desiredState) each(ctx context.Context, namespace, kind string, add func(context.Context, *coreObject) error) error {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(clusterv1.GroupVersion.WithKind(kind + "List"))
	if err := s.source.List(ctx, list, client.InNamespace(namespace)); err != nil {
		return fmt.Errorf("listing %s objects: %w", kind, err)
	}
	for i := range list.Items {
		item := &list.Items[i]
		owner := client.ObjectKey{Namespace: item.GetNamespace(), Name: textAt(item.Object, "spec", "clusterName")}
		if kind == clusterv1.ClusterKind {
			owner.Name = item.GetName()
		}
		// The faults of a cluster that a change leaves alone are not the change's.
		if s.change != nil && !s.survey && !s.change.concerned[owner] {
			continue
		}
		object := s.decode(item)
		object.Spec.ClusterName = owner.Name
		s.use(object, keyOf(item).kind, item.GetName())
		if err := add(ctx, object); err != nil {
			return err
		}
	}
	return nil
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

	if object.Spec.ControlPlaneRef.Name == "" {
		return nil
	}
	found, err := s.lookUp(ctx, object, object.Spec.ControlPlaneRef)
	if found == nil {
		return err
	}
	plane := s.decode(found)
	plane.Spec.ClusterName = object.Name
	if c.inPods = slices.Contains(podControlPlanes, plane.Kind); c.inPods {
		s.pass(plane.String(), "it runs in Pods, and needs no machines")
		return nil
	}
	c.announced = strings.Contains(fmt.Sprint(found.Object["spec"]), "vip_arp")
	template := plane.Spec.MachineTemplate
	spec := machineSpec{
		ClusterName: object.Name, Version: plane.Spec.Version,
		InfrastructureRef: cmp.Or(template.Spec.InfrastructureRef, template.InfrastructureRef, plane.Spec.InfrastructureTemplate, plane.Spec.InfrastructureRef),
	}
	g, err := s.addGroup(ctx, plane, spec, objectID{clusterv1.MachineControlPlaneLabel, object.Namespace, object.Name})
	if g == nil {
		return err
	}
	g.config = configOfControlPlane(ctx, found)
	return s.readSecrets(ctx, plane, g)
}

func (s *desiredState) addSet(ctx context.Context, object *coreObject) error {
	spec, label := object.Spec.Template.Spec, clusterv1.MachineDeploymentNameLabel
	spec.ClusterName = cmp.Or(object.Spec.ClusterName, spec.ClusterName)
	if object.Kind == "MachineSet" {
		if label = clusterv1.MachineSetNameLabel; object.Labels[clusterv1.MachineDeploymentNameLabel] != "" {
			return nil
		}
	}
	g, err := s.addGroup(ctx, object, spec, objectID{label, object.Namespace, format.MustFormatValue(object.Name)})
	if g == nil {
		return err
	}
	return s.readConfig(ctx, object, g)
}

func (s *desiredState) readConfig(ctx context.Context, object *coreObject, g *group) error {
	if g.Bootstrap.ConfigRef.Name != "" {
		found, err := s.lookUp(ctx, object, g.Bootstrap.ConfigRef)
		if found == nil {
			return err
		}
		g.config = configOf(ctx, found)
	}
	return s.readSecrets(ctx, object, g)
}

// addGroup returns nil if the machines are not ours, or cannot be checked.
func (s *desiredState) addGroup(ctx context.Context, object *coreObject, spec machineSpec, label objectID) (*group, error) {
	if spec.InfrastructureRef.Kind == "" && (s.files || s.hasOurs(object)) {
		s.Findings.Add(Unchecked, object.String(), "it names no machine template where doctor looks for one, so its machines are not checked",
			"give the whole object; if it is a patch for Kustomize, pass the output of `kubectl kustomize FOLDER`")
	}
	found, b := s.follow(object, spec.InfrastructureRef)
	if found == nil || !object.DeletionTimestamp.IsZero() || s.clusterIsRefused(object) {
		return nil, nil
	}
	template, is := found.(infrav1.MachineTemplate)
	if !is {
		s.Findings.Add(Fault, object.String(), "it refers to a "+spec.InfrastructureRef.Kind+", which is not a machine template", "refer to a "+b.Template.Name)
		return nil, nil
	}
	if complete, err := s.checkComplete(ctx, Fault, object.String(), b, template); !complete {
		return nil, err
	}
	_, ofTopology := object.Labels[clusterv1.ClusterTopologyOwnedLabel]
	s.owned[label] = s.add(&group{
		name: object.String(), key: keyOf(object.raw), ofTopology: ofTopology, backend: b, machine: machineOf(template), machineSpec: spec,
		controlPlane: label.kind == clusterv1.MachineControlPlaneLabel, wanted: replicasOf(object), rolls: true, strategy: strategyOf(object),
	})
	return s.owned[label], nil
}

// hasOurs reports whether the infrastructure of an object's cluster is of our kinds.
func (s *desiredState) hasOurs(object *coreObject) bool {
	c := s.byName[client.ObjectKey{Namespace: object.Namespace, Name: object.Spec.ClusterName}]
	return c != nil && c.infra != nil
}

// clusterIsRefused also reports a Cluster that is missing.
func (s *desiredState) clusterIsRefused(object *coreObject) bool {
	key := client.ObjectKey{Namespace: object.Namespace, Name: object.Spec.ClusterName}
	refused := s.source.wasRefused(clusterKind, key)
	if !refused && s.files && s.byName[key] == nil {
		s.tellMissing(object.String(), clusterv1.ClusterKind, key.Name)
	}
	return refused
}

func (s *desiredState) add(g *group) *group {
	g.cluster = cmp.Or(s.byName[client.ObjectKey{Namespace: g.machine.GetNamespace(), Name: g.ClusterName}], &cluster{name: g.ClusterName})
	s.groups = append(s.groups, g)
	return g
}

func (s *desiredState) addMachine(ctx context.Context, object *coreObject) error {
	found, b := s.follow(object, object.Spec.InfrastructureRef)
	machine, is := found.(infrav1.Machine)
	if !is || !object.DeletionTimestamp.IsZero() {
		return nil
	}
	owner := func(label, value string) *group { return s.owned[objectID{label, object.Namespace, value}] }
	g := cmp.Or(owner(clusterv1.MachineDeploymentNameLabel, object.Labels[clusterv1.MachineDeploymentNameLabel]),
		owner(clusterv1.MachineSetNameLabel, object.Labels[clusterv1.MachineSetNameLabel]))
	_, controlPlane := object.Labels[clusterv1.MachineControlPlaneLabel]
	if controlPlane {
		g = owner(clusterv1.MachineControlPlaneLabel, object.Spec.ClusterName)
	}
	if g == nil {
		// Its group is refused or removed, which is reported.
		isMember := object.Labels[clusterv1.MachineDeploymentNameLabel]+object.Labels[clusterv1.MachineSetNameLabel]+object.Labels[clusterv1.MachineControlPlaneNameLabel] != ""
		if (s.change != nil && isMember) || s.clusterIsRefused(object) {
			return nil
		}
		g = s.add(&group{name: describe(b.Machine.Name, machine), backend: b, machine: machine, machineSpec: object.Spec.machineSpec, controlPlane: controlPlane, wanted: 1})
		if !holds(machine) {
			if err := s.readConfig(ctx, object, g); err != nil {
				return err
			}
		}
	}
	g.cluster.networks.addMachine(machine)
	if object.ResourceVersion != "" || s.change == nil {
		g.members = append(g.members, member{object.Name, object.Spec.Version, object.Spec.FailureDomain, machine})
	}
	if holds(machine) {
		g.have++
	}
	return nil
}

// addLoose is for an object that nothing refers to. In a cluster that is mostly a template of the past.
func (s *desiredState) addLoose(ctx context.Context, id objectID, object client.Object) error {
	b, _ := s.backendOf(id.kind)
	key := setKey{infrav1.GroupVersion.WithKind(id.kind).GroupKind(), client.ObjectKeyFromObject(object)}
	if !s.files || s.used[key] || (s.change != nil && !slices.Contains(s.change.changed, key)) {
		return nil
	}
	s.used[key] = true
	// Any version will do for the name of a hollow node's image.
	alone := &group{name: describe(id.kind, object), backend: b, machineSpec: machineSpec{Version: "v1"}, wanted: 1}
	switch object := object.(type) {
	case infrav1.Cluster:
		s.clusters = append(s.clusters, &cluster{name: id.name, host: object.Endpoint().Host, infra: object, backend: b})
	case infrav1.MachineTemplate:
		if s.change != nil {
			// It makes no machine, and without a cluster it has neither credentials nor a network.
			s.used[key] = false
			return nil
		}
		complete, err := s.checkComplete(ctx, Unchecked, alone.name, b, object)
		if alone.machine = machineOf(object); complete {
			s.add(alone)
		}
		return err
	case infrav1.Machine:
		if alone.machine = object; !holds(object) {
			s.add(alone)
		}
	}
	return nil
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
