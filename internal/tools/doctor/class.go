package doctor

import (
	"context"
	"errors"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	coreadmission "sigs.k8s.io/cluster-api/core/webhooks/admission"
	"sigs.k8s.io/cluster-api/exp/topology/desiredstate"
	"sigs.k8s.io/cluster-api/exp/topology/scope"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// expandClasses has Cluster API's own code make the objects of each Cluster that has a topology.
func (a *admission) expandClasses(ctx context.Context) error {
	for _, object := range a.set.ofKind(clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind).GroupKind()) {
		_, hasTopology, _ := unstructured.NestedMap(object.Object, "spec", "topology")
		if _, expanded, _ := unstructured.NestedMap(object.Object, "spec", "controlPlaneRef"); !hasTopology || expanded {
			continue
		}
		name := describe(clusterv1.ClusterKind, object)
		made, err := a.expand(ctx, object, name)
		if err != nil && !errors.Is(err, errRefused) {
			a.Findings.Add(Fault, name, "the topology does not fit its class: "+err.Error(), "correct the Cluster's variables, or the class")
		}
		for _, generated := range made {
			if err := a.admit(ctx, generated, "a "+generated.GetKind()+" of "+name); err != nil {
				return err
			}
		}
	}
	// A class's own templates are incomplete without a Cluster's variables.
	for _, class := range a.set.ofKind(clusterv1.GroupVersion.WithKind(clusterv1.ClusterClassKind).GroupKind()) {
		for _, ref := range referencesIn(class.Object["spec"]) {
			delete(a.set.objects, setKey{ref.groupKind(), client.ObjectKey{Namespace: class.GetNamespace(), Name: ref.Name}})
		}
	}
	return nil
}

// expand returns nothing, and has said why, if it cannot be done here.
func (a *admission) expand(ctx context.Context, object *unstructured.Unstructured, name string) ([]*unstructured.Unstructured, error) {
	const later = "run `nodeyard doctor` once the Cluster exists"
	cluster, class := &clusterv1.Cluster{}, &clusterv1.ClusterClass{}
	if object.GetAPIVersion() != clusterv1.GroupVersion.String() {
		a.Findings.Add(Note, name, "only a topology of "+clusterv1.GroupVersion.String()+" can be checked in files", later)
		return nil, nil
	}
	if err := recode(object, cluster); err != nil {
		return nil, err
	}
	switch err := a.set.Get(ctx, cluster.GetClassKey(), class); {
	case apierrors.IsNotFound(err):
		a.tellMissing(name, clusterv1.ClusterClassKind, cluster.GetClassKey().Name)
		return nil, nil
	case err != nil:
		return nil, err
	case class.APIVersion != cluster.APIVersion, class.Spec.Upgrade.External.GenerateUpgradePlanExtension != "", len(cluster.Spec.Topology.Workers.MachinePools) > 0,
		slices.ContainsFunc(class.Spec.Patches, func(p clusterv1.ClusterClassPatch) bool { return p.External != nil }):
		a.Findings.Add(Note, name, "a class with runtime extensions, machine pools or an older API version cannot be checked in files", later)
		return nil, nil
	}
	prepare(class)
	if problems := new(coreadmission.Cluster).DefaultAndValidateVariables(ctx, cluster, nil, class); len(problems) > 0 {
		return nil, problems.ToAggregate()
	}
	s := scope.New(cluster)
	s.Current.ControlPlane = &scope.ControlPlaneState{}
	var err error
	if s.Blueprint, err = a.blueprint(ctx, cluster, class); err != nil {
		return nil, err
	}
	generator, err := desiredstate.NewGenerator(contracts{version: class.Spec.ControlPlane.TemplateRef.GroupVersionKind().Version}, noClusters{}, nil, nil, nil)
	if err != nil {
		return nil, err
	}
	desired, err := generator.Generate(ctx, s)
	if err != nil {
		return nil, err
	}
	return objectsOf(desired)
}

// prepare does the part of the class's controller, and takes the random part out of the names that are shown.
func prepare(class *clusterv1.ClusterClass) {
	class.Status.Variables = nil
	for _, variable := range class.Spec.Variables {
		class.Status.Variables = append(class.Status.Variables, clusterv1.ClusterClassStatusVariable{
			Name:        variable.Name,
			Definitions: []clusterv1.ClusterClassStatusVariableDefinition{{From: clusterv1.VariableDefinitionFromInline, Required: variable.Required, Schema: variable.Schema}},
		})
	}
	class.Spec.Infrastructure.Naming.Template, class.Spec.ControlPlane.Naming.Template = "{{ .cluster.name }}", "{{ .cluster.name }}"
	for i := range class.Spec.Workers.MachineDeployments {
		class.Spec.Workers.MachineDeployments[i].Naming.Template = "{{ .cluster.name }}-{{ .machineDeployment.topologyName }}"
	}
}

func (a *admission) blueprint(ctx context.Context, cluster *clusterv1.Cluster, class *clusterv1.ClusterClass) (*scope.ClusterBlueprint, error) {
	var failures []error
	template := func(ref clusterv1.ClusterClassTemplateReference) *unstructured.Unstructured {
		if !ref.IsDefined() {
			return nil
		}
		found, err := a.set.find(ctx, ref.GroupVersionKind().GroupKind(), client.ObjectKey{Namespace: class.Namespace, Name: ref.Name})
		failures = append(failures, err)
		return found
	}
	blueprint := &scope.ClusterBlueprint{
		Topology: cluster.Spec.Topology, ClusterClass: class, InfrastructureClusterTemplate: template(class.Spec.Infrastructure.TemplateRef),
		ControlPlane: &scope.ControlPlaneBlueprint{
			Template: template(class.Spec.ControlPlane.TemplateRef), InfrastructureMachineTemplate: template(class.Spec.ControlPlane.MachineInfrastructure.TemplateRef),
		},
		MachineDeployments: map[string]*scope.MachineDeploymentBlueprint{},
	}
	if !class.Spec.Infrastructure.TemplateRef.IsDefined() || !class.Spec.ControlPlane.TemplateRef.IsDefined() {
		failures = append(failures, errors.New("the class names no template for the infrastructure or for the control plane"))
	}
	for _, workers := range class.Spec.Workers.MachineDeployments {
		if !workers.Bootstrap.TemplateRef.IsDefined() || !workers.Infrastructure.TemplateRef.IsDefined() {
			failures = append(failures, errors.New("the class has no template for the worker class "+workers.Class))
		}
		blueprint.MachineDeployments[workers.Class] = &scope.MachineDeploymentBlueprint{
			Metadata: workers.Metadata, BootstrapTemplate: template(workers.Bootstrap.TemplateRef), InfrastructureMachineTemplate: template(workers.Infrastructure.TemplateRef),
		}
	}
	return blueprint, errors.Join(failures...)
}

func objectsOf(desired *scope.ClusterState) ([]*unstructured.Unstructured, error) {
	objects := []*unstructured.Unstructured{desired.InfrastructureCluster, desired.ControlPlane.Object, desired.ControlPlane.InfrastructureMachineTemplate}
	add := func(kind string, typed runtime.Object) error {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
		if err == nil {
			object := &unstructured.Unstructured{Object: content}
			object.SetGroupVersionKind(clusterv1.GroupVersion.WithKind(kind))
			objects = append(objects, object)
		}
		return err
	}
	err := add(clusterv1.ClusterKind, desired.Cluster)
	for _, name := range slices.Sorted(maps.Keys(desired.MachineDeployments)) {
		objects = append(objects, desired.MachineDeployments[name].InfrastructureMachineTemplate)
		err = errors.Join(err, add("MachineDeployment", desired.MachineDeployments[name].Object))
	}
	return slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool { return o == nil }), err
}

// referencesIn finds those in decoded JSON, wherever a version of the API has them.
func referencesIn(value any) []reference {
	parts, _ := value.([]any)
	var found []reference
	if fields, is := value.(map[string]any); is {
		object := unstructured.Unstructured{Object: fields}
		if name, _ := fields["name"].(string); name != "" && object.GetKind() != "" {
			found = append(found, reference{APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Name: name})
		}
		parts = slices.Collect(maps.Values(fields))
	}
	for _, part := range parts {
		found = append(found, referencesIn(part)...)
	}
	return found
}

// contracts answers the one question that the generator has about a new Cluster: which contract
// its control plane keeps. That is in a CRD, which files do not have.
type contracts struct {
	client.Client
	version string
}

func (c contracts) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	crd, is := into.(*metav1.PartialObjectMetadata)
	if !is {
		return errors.New("there is no management cluster to ask")
	}
	contract := "v1beta1"
	if c.version == clusterv1.GroupVersion.Version {
		contract = c.version
	}
	crd.Labels = map[string]string{clusterv1.GroupVersion.Group + "/" + contract: c.version}
	return nil
}

// noClusters is never asked about a Cluster that has no machines yet.
type noClusters struct{ clustercache.ClusterCache }
