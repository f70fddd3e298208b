package takeover

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard/internal/tools/crds"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
	"github.com/nodeyard/nodeyard/test/support/reference"
)

var errInterrupted = errors.New("interrupted")

// server keeps custom objects as an API server does: it prunes them by the CRD of the moment, and
// cannot read one that is stored in a version that the CRD has lost. It fails the test on any such loss.
type server struct {
	t       *testing.T
	kube    client.Client
	crds    map[string]*crds.CRD
	schemas map[string]*crds.Schema
	// objects are by resource, one of each, and have the version in which they are stored.
	objects map[string]*unstructured.Unstructured
	// mayWrite is asked before each write, with a text that is the same when the write is repeated.
	mayWrite func(write string) bool
}

func (s *server) install(crd *crds.CRD) {
	compiled, err := crds.SchemaOf(crd)
	must(s.t, err)
	plural := crd.Spec.Names.Plural
	s.crds[plural], s.schemas[plural] = crd.DeepCopy(), compiled
	object := s.objects[plural].DeepCopy()
	if version := object.GroupVersionKind().Version; !slices.ContainsFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == version }) {
		s.t.Errorf("%s are stored as %s, which their CRD has lost", plural, version)
	}
	if lost := slices.DeleteFunc(compiled.Prune(object), func(path string) bool { return path == convertedField || path == interimField }); len(lost) > 0 {
		s.t.Errorf("the CRD of %s prunes %v", plural, lost)
	}
	secret := &corev1.Secret{}
	must(s.t, s.kube.Get(s.t.Context(), client.ObjectKey{Namespace: "default", Name: "owned"}, secret))
	if owner := secret.OwnerReferences[0]; owner.Kind == crd.Spec.Names.Kind && servedVersion(crd, owner.APIVersion) != owner.APIVersion {
		s.t.Errorf("the Secret's owner is at %s, which is gone, so the Secret would be collected", owner.APIVersion)
	}
}

func (s *server) Resource(of schema.GroupVersionResource) dynamic.NamespaceableResourceInterface {
	return endpoint{server: s, of: of}
}

type endpoint struct {
	dynamic.ResourceInterface
	server *server
	of     schema.GroupVersionResource
}

func (e endpoint) Namespace(string) dynamic.ResourceInterface { return e }

func (e endpoint) Get(context.Context, string, metav1.GetOptions, ...string) (*unstructured.Unstructured, error) {
	if !crds.Serves(e.server.crds[e.of.Resource], e.of.Version) {
		return nil, fmt.Errorf("%s is not served", e.of)
	}
	object := e.server.objects[e.of.Resource].DeepCopy()
	object.SetAPIVersion(e.of.GroupVersion().String())
	e.server.schemas[e.of.Resource].Prune(object)
	return object, nil
}

func (e endpoint) List(ctx context.Context, _ metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	object, err := e.Get(ctx, "", metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return &unstructured.UnstructuredList{Items: []unstructured.Unstructured{*object}}, nil
}

func (e endpoint) Update(ctx context.Context, object *unstructured.Unstructured, _ metav1.UpdateOptions, _ ...string) (*unstructured.Unstructured, error) {
	if !e.server.mayWrite(fmt.Sprint(object)) {
		return nil, errInterrupted
	}
	stored := object.DeepCopy()
	if unknown := e.server.schemas[e.of.Resource].Prune(stored); len(unknown) > 0 {
		return nil, fmt.Errorf("unknown fields %v", unknown)
	}
	stored.SetAPIVersion(group + "/" + crds.Storage(e.server.crds[e.of.Resource]).Name)
	e.server.objects[e.of.Resource] = stored
	return e.Get(ctx, "", metav1.GetOptions{})
}

func (e endpoint) UpdateStatus(ctx context.Context, object *unstructured.Unstructured, options metav1.UpdateOptions) (*unstructured.Unstructured, error) {
	return e.Update(ctx, object, options)
}

// onIONOS has a template, a class that patches its network, a machine, and a Secret that the machine owns.
func onIONOS(t *testing.T, version string) (*Takeover, *server) {
	t.Helper()
	s := &server{t: t, crds: map[string]*crds.CRD{}, schemas: map[string]*crds.Schema{}, objects: map[string]*unstructured.Unstructured{
		"proxmoxmachines": parse(t, oldMachine),
		"proxmoxmachinetemplates": parse(t, `
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: ProxmoxMachineTemplate
metadata: {namespace: default, name: workers}
spec: {template: {spec: {sourceNode: pve1, templateID: 9000, full: true, network: {default: {bridge: vmbr0, model: virtio}}}}}
`)}}
	objects := []client.Object{parse(t, strings.ReplaceAll(`
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {namespace: default, name: mine}
spec:
  controlPlane: {machineInfrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: ProxmoxMachineTemplate, name: workers}}}
  patches:
    - name: bridge
      definitions:
        - selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: ProxmoxMachineTemplate, matchResources: {controlPlane: true}}
          jsonPatches: [{op: replace, path: /spec/template/spec/network/default/bridge, valueFrom: {variable: bridge}}]
`, "v1alpha1", version)), parse(t, `
apiVersion: v1
kind: Secret
metadata: {namespace: default, name: owned, ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: ProxmoxMachine, name: old, uid: "1"}]}
`), parse(t, `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {namespace: default, name: old}
spec: {clusterName: mine, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: ProxmoxMachine, name: old}}
status: {nodeRef: {name: old}, conditions: [{type: NodeReady, status: "True"}]}
`)}
	var old []*crds.CRD
	for plural := range s.objects {
		crd := &crds.CRD{}
		must(t, yaml.Unmarshal(reference.Read(t, "proxmox/capmox/crds/"+group+"_"+plural+".yaml"), crd))
		if crd.Status.StoredVersions = []string{version}; version == "v1alpha1" {
			crd.Spec.Versions = crd.Spec.Versions[:1]
			crd.Spec.Versions[0].Storage = true
		} else {
			s.objects[plural], _ = converted(s.objects[plural])
			s.objects[plural].SetAPIVersion(group + "/" + version)
		}
		old, objects = append(old, crd), append(objects, crd)
	}
	takeover := offline(t, "proxmox")
	s.kube = fake.NewClientBuilder().WithScheme(takeover.kube.Scheme()).WithObjects(objects...).WithInterceptorFuncs(interceptor.Funcs{
		Update: func(ctx context.Context, kube client.WithWatch, object client.Object, options ...client.UpdateOption) error {
			write := object.GetName()
			crd, isCRD := object.(*crds.CRD)
			if isCRD {
				write += fmt.Sprint(isOurs(crd), isConverting(crd), isInterim(crd), crd.Annotations)
			}
			if !s.mayWrite(write) {
				return errInterrupted
			}
			if isCRD {
				s.install(crd)
			}
			return kube.Update(ctx, object, options...)
		},
		List: func(ctx context.Context, kube client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
			if kind := list.GetObjectKind().GroupVersionKind(); strings.HasPrefix(kind.Group, "ipam.") {
				return &meta.NoKindMatchError{GroupKind: kind.GroupKind()}
			}
			return kube.List(ctx, list, options...)
		},
	}).Build()
	for _, crd := range old {
		s.install(crd)
	}
	takeover.kube, takeover.dynamic = s.kube, s
	return takeover, s
}

// state has the specs and statuses of the objects, and the class's spec.
func (s *server) state() map[string]string {
	state := map[string]string{}
	for plural, object := range s.objects {
		state[plural] = fmt.Sprint(object.Object["spec"], object.Object["status"])
	}
	classes, err := (&Takeover{kube: s.kube}).listCore(s.t.Context(), classKind)
	must(s.t, err)
	state["class"] = fmt.Sprint(classes[0].Object["spec"])
	return state
}

// stumble lets each run of a command make one write that no run has made. It returns each state that a run left.
func (s *server) stumble(command func() error) (states []map[string]string) {
	made := map[string]bool{}
	for range 30 {
		left := 1
		s.mayWrite = func(write string) bool {
			if !made[write] {
				left--
				made[write] = left >= 0
			}
			return left >= 0
		}
		err := command()
		if states = append(states, s.state()); err == nil {
			return states
		}
		if refused, is := errors.AsType[*RefusedError](err); is {
			s.t.Fatalf("refused: %+v", refused.Report.Findings)
		} else if !errors.Is(err, errInterrupted) {
			s.t.Fatal(err)
		}
	}
	s.t.Fatal("the command makes no progress")
	return nil
}

func TestWhereverACommandIsInterruptedEachObjectIsWhollyOldOrWhollyNew(t *testing.T) {
	takeover, s := onIONOS(t, "v1alpha1")
	path, before := filepath.Join(t.TempDir(), "backup"), s.state()
	states := s.stumble(func() error { return takeover.Switch(t.Context(), path, false) })
	after := s.state()
	for name, state := range after {
		if !strings.Contains(state, "networkDevices") || !isOurs(s.crds["proxmoxmachines"]) {
			t.Errorf("after the switch, %s is %s", name, state)
		}
	}

	content, err := os.ReadFile(path)
	must(t, err)
	states = append(states, s.stumble(func() error { return takeover.Revert(t.Context(), manifest.File{Name: path, Content: content}, false) })...)
	if now := s.state(); !maps.Equal(now, before) || needsRevert(s.crds["proxmoxmachines"]) {
		t.Errorf("after the revert\n got %s\nwant %s", now, before)
	}
	for i, state := range states {
		for name, got := range state {
			if got != before[name] && got != after[name] {
				t.Errorf("run %d left %s as %s", i, name, got)
			}
		}
	}
}

func TestAnInterruptedRevertDoesNotPassForAFinishedSwitch(t *testing.T) {
	takeover, s := onIONOS(t, "v1alpha1")
	path := filepath.Join(t.TempDir(), "backup")
	s.mayWrite = func(string) bool { return true }
	must(t, takeover.Switch(t.Context(), path, false))
	content, err := os.ReadFile(path)
	must(t, err)

	s.mayWrite = func(string) bool { return !isInterim(s.crds["proxmoxmachinetemplates"]) }
	if err := takeover.Revert(t.Context(), manifest.File{Name: path, Content: content}, false); !errors.Is(err, errInterrupted) || isInterim(s.crds["proxmoxmachines"]) {
		t.Fatalf("the revert was not stopped before the machine kind: %v", err)
	}
	refused, is := errors.AsType[*RefusedError](takeover.Switch(t.Context(), path, false))
	if !is || refused.Report.Switched || !strings.Contains(fmt.Sprint(refused.Report.Findings), "A revert was interrupted") {
		t.Errorf("the switch says %+v", refused)
	}
}

func TestAClustersVariableThatWouldRenderDifferentlyBlocksTheSwitch(t *testing.T) {
	takeover, s := onIONOS(t, "v1alpha1")
	must(t, s.kube.Create(t.Context(), parse(t, `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {namespace: default, name: mine}
spec:
  paused: true
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: ProxmoxCluster, name: mine}
  topology: {classRef: {name: mine}, version: v1.34.3, variables: [{name: network, value: {vrfs: [{name: red, table: 500, interfaces: [eth1]}]}}]}
`)))
	report, err := takeover.Check(t.Context())
	if must(t, err); report.Findings.Count(Blocker) != 1 || !strings.Contains(fmt.Sprint(report.Findings), "eth1") {
		t.Errorf("got %+v", report.Findings)
	}
}

// The first release's backup is a List of the CRDs and their objects, and has no class.
func TestABackupOfTheFirstReleaseReverts(t *testing.T) {
	takeover, s := onIONOS(t, "v1alpha2")
	s.mayWrite = func(string) bool { return true }
	var items []any
	for plural, crd := range s.crds {
		crd.SetGroupVersionKind(crdKind)
		items = append(items, crd, s.objects[plural])
	}
	content, err := yaml.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
	must(t, err)
	before := s.state()
	must(t, takeover.Switch(t.Context(), filepath.Join(t.TempDir(), "unused"), false))
	if !isOurs(s.crds["proxmoxmachines"]) {
		t.Fatal("nothing was switched")
	}
	must(t, takeover.Revert(t.Context(), manifest.File{Name: "first", Content: content}, false))
	if now := s.state(); !maps.Equal(now, before) || needsRevert(s.crds["proxmoxmachines"]) {
		t.Errorf("after the revert\n got %s\nwant %s", now, before)
	}
}
