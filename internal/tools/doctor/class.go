package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	coreadmission "sigs.k8s.io/cluster-api/core/webhooks/admission"
	"sigs.k8s.io/cluster-api/exp/topology/desiredstate"
	"sigs.k8s.io/cluster-api/exp/topology/scope"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// errExplained is that of a step that has added its own finding.
var errExplained = errors.New("it has been reported")

// noteClasses checks the classes of the files. Their own templates are incomplete without a Cluster's variables.
func (a *admission) noteClasses(ctx context.Context) {
	for _, class := range a.set.ofKind(classKind) {
		for _, ref := range referencesIn(class.Object["spec"]) {
			a.used[setKey{ref.groupKind(), client.ObjectKey{Namespace: class.GetNamespace(), Name: ref.Name}}] = true
		}
		if a.offline {
			a.review(ctx, class, nil)
		}
	}
}

// expand has Cluster API's own code make the objects of a Cluster that has a topology. old is the Cluster as it
// runs, or nil. It returns nil, and has said why, if that cannot be done.
func (a *admission) expand(ctx context.Context, object, old *unstructured.Unstructured) *scope.ClusterState {
	name := describe(clusterv1.ClusterKind, object)
	desired, err := a.generate(ctx, object, old, name)
	switch {
	case err == nil, errors.Is(err, errRefused), errors.Is(err, errExplained):
	case apierrors.IsForbidden(err):
		a.Findings.Add(Unchecked, name, "its class cannot be read: "+err.Error(), "ask for permission to read the class and its templates")
	default:
		a.Findings.Add(Fault, name, "the topology does not fit its class: "+err.Error(), "correct the Cluster's variables, or the class")
	}
	return desired
}

func (a *admission) generate(ctx context.Context, object, old *unstructured.Unstructured, name string) (*scope.ClusterState, error) {
	cluster, err := hubOf[*clusterv1.Cluster](ctx, object)
	if err != nil {
		return nil, err
	}
	before, err := hubOf[*clusterv1.Cluster](ctx, old)
	if err != nil {
		return nil, err
	}
	cluster.Status, cluster.Spec.Topology.Version = clusterv1.ClusterStatus{}, withV(cluster.Spec.Topology.Version)
	a.used[setKey{classKind, cluster.GetClassKey()}] = true
	class, err := a.class(ctx, cluster.GetClassKey())
	switch {
	case apierrors.IsNotFound(err):
		a.tellMissing(name, clusterv1.ClusterClassKind, cluster.GetClassKey().Name)
		return nil, errExplained
	case err != nil:
		return nil, err
	case class.Spec.Upgrade.External.GenerateUpgradePlanExtension != "", len(cluster.Spec.Topology.Workers.MachinePools) > 0,
		slices.ContainsFunc(class.Spec.Patches, func(p clusterv1.ClusterClassPatch) bool { return p.External != nil }):
		a.Findings.Add(Unchecked, name, "a topology with runtime extensions or machine pools cannot be checked in files", "run `nodeyard doctor` once the files are applied")
		return nil, errExplained
	}
	if problems := new(coreadmission.Cluster).DefaultAndValidateVariables(ctx, cluster, before, class); len(problems) > 0 {
		return nil, problems.ToAggregate()
	}
	if err := checkScopes(cluster.Spec.Topology, class); err != nil {
		return nil, err
	}
	s := scope.New(cluster)
	s.Current.ControlPlane = &scope.ControlPlaneState{}
	if s.Blueprint, err = a.blueprint(ctx, cluster, class, name); err != nil {
		return nil, err
	}
	generator, err := desiredstate.NewGenerator(contracts{version: class.Spec.ControlPlane.TemplateRef.GroupVersionKind().Version}, noClusters{}, nil, nil, nil)
	if err != nil {
		return nil, err
	}
	return generator.Generate(ctx, s)
}

// class returns one that is ready for use.
func (a *admission) class(ctx context.Context, key client.ObjectKey) (*clusterv1.ClusterClass, error) {
	found, err := a.source.find(ctx, classKind, key)
	if err != nil {
		return nil, err
	}
	class, err := hubOf[*clusterv1.ClusterClass](ctx, found)
	if err == nil {
		prepare(class)
	}
	return class, err
}

// prepare does the part of the class's controller, and takes the random part out of the names that are shown.
func prepare(class *clusterv1.ClusterClass) {
	class.Status = clusterv1.ClusterClassStatus{
		ObservedGeneration: class.Generation, Conditions: []metav1.Condition{{Type: clusterv1.ClusterClassVariablesReadyCondition, Status: metav1.ConditionTrue}},
	}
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

// template reads one at the version that a class names, for which the class's patches are written.
func (a *admission) template(ctx context.Context, class *clusterv1.ClusterClass, ref clusterv1.ClusterClassTemplateReference, user string) (*unstructured.Unstructured, error) {
	kind := ref.GroupVersionKind()
	key := setKey{kind.GroupKind(), client.ObjectKey{Namespace: class.Namespace, Name: ref.Name}}
	a.used[key] = true
	found, err := a.set.find(ctx, key.kind, key.ObjectKey)
	if a.running != nil && !a.set.decides(key) {
		found, err = a.running.at(ctx, kind, key.ObjectKey)
	}
	switch {
	case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
		a.tellMissing(user, ref.Kind, ref.Name)
		return nil, errExplained
	case err != nil:
		return nil, err
	case isOurs(found):
		// Our versions have one schema.
		found.SetAPIVersion(ref.APIVersion)
	case found.GetAPIVersion() != ref.APIVersion:
		a.Findings.Add(Unchecked, user, fmt.Sprintf("its class names %s %s as %s, and the files have it as %s", ref.Kind, ref.Name, ref.APIVersion, found.GetAPIVersion()), "write both in one version")
		return nil, errExplained
	}
	return found, nil
}

func (a *admission) blueprint(ctx context.Context, cluster *clusterv1.Cluster, class *clusterv1.ClusterClass, user string) (*scope.ClusterBlueprint, error) {
	var failures []error
	template := func(ref clusterv1.ClusterClassTemplateReference) *unstructured.Unstructured {
		if !ref.IsDefined() {
			return nil
		}
		found, err := a.template(ctx, class, ref, user)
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

func withV(version string) string {
	if version == "" {
		return ""
	}
	return "v" + strings.TrimPrefix(version, "v")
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
