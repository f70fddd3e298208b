package lifecycle_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/manager"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// applied is a draft whose one MachineDeployment runs.
type applied struct {
	*draft
	// text is the manifest as it was applied.
	text string
	kube client.Client
}

// getsOnly has no way to write. Cluster API's CRDs take any field in it.
type getsOnly struct {
	client.Reader
	client.Writer
	client.StatusClient
	client.SubResourceClientConstructor
	mapped
}

type mapped struct{ client.Client }

func (g getsOnly) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	if crd, is := into.(*unstructured.Unstructured); is && crd.GetKind() == "CustomResourceDefinition" {
		return crd.UnmarshalJSON(fmt.Appendf(nil, `{"kind": "CustomResourceDefinition", "metadata": {"name": %q}, "spec": {"versions": [
			{"name": "v1beta2", "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`, key.Name))
	}
	if crd, is := into.(*metav1.PartialObjectMetadata); is {
		crd.Labels = map[string]string{clusterv1.GroupVersion.String(): "v1beta2"}
		return nil
	}
	return g.Reader.Get(ctx, key, into, options...)
}

// newApplied starts the machines a, b and so on. The world has no MachineDeployments, so the objects are joined in a copy of it.
func newApplied(w *world.World, replicas int, edit ...func(infrav1.Cluster)) applied {
	cluster := w.ReadyCluster(edit...)
	for i := range replicas {
		machine := cluster.NewMachine(string(rune('a' + i)))
		machine.EditOwner(func(m *clusterv1.Machine) { m.Labels[clusterv1.MachineDeploymentNameLabel] = "md-0" })
		machine.AwaitRunning()
	}
	d := newDraft(w, replicas)
	for _, change := range edit {
		change(d.cluster)
	}
	text := strings.Replace(d.text(), "      version: v1.34.3\n", "      version: v1.34.3\n      clusterName: test\n      bootstrap: {dataSecretName: data}\n", 1)
	var objects []*unstructured.Unstructured
	for _, object := range parse(w, text) {
		if kind := object.GetKind(); kind == "MachineDeployment" || strings.HasSuffix(kind, "Template") {
			objects = append(objects, object)
		}
	}
	return applied{d, text, copyOfWorld(w, objects)}
}

// parse returns objects as `kubectl apply` stores them.
func parse(w *world.World, text string) []*unstructured.Unstructured {
	objects, err := manifest.File{Content: []byte(text)}.Objects()
	w.Must(err)
	for _, object := range objects {
		object.SetNamespace("default")
		last, err := object.MarshalJSON()
		w.Must(err)
		object.SetAnnotations(map[string]string{corev1.LastAppliedConfigAnnotation: string(last)})
	}
	return objects
}

func copyOfWorld(w *world.World, more []*unstructured.Unstructured) client.Client {
	scheme, err := managerenv.NewScheme()
	w.Must(errors.Join(err, controlplanev1.AddToScheme(scheme), bootstrapv1.AddToScheme(scheme)))
	builder := fake.NewClientBuilder().WithScheme(scheme).WithRESTMapper(testrestmapper.TestOnlyStaticRESTMapper(scheme))
	builder.WithObjects(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "default"}})
	builder.WithObjects(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "data"}, Data: map[string][]byte{"value": []byte("#cloud-config\n")}})
	for _, object := range w.Objects() {
		builder.WithObjects(object.DeepCopyObject().(client.Object))
	}
	for _, object := range more {
		builder.WithObjects(object)
	}
	kube := builder.Build()
	return getsOnly{Reader: kube, mapped: mapped{kube}}
}

// edited takes pairs of an old and a new text.
func (a applied) edited(pairs ...string) string {
	text := a.text
	for i := 0; i < len(pairs); i += 2 {
		wantText(a.world, text, pairs[i])
		text = strings.ReplaceAll(text, pairs[i], pairs[i+1])
	}
	return a.verdict(text)
}

// verdict has the changes, and the findings that fail a check.
func (a applied) verdict(text string) string {
	w := a.world
	w.T.Helper()
	env, b := w.ManagerEnv(nil), w.Rig.Backend()
	env.Reader = a.kube
	report, err := doctor.FilesOver(w.T.Context(), []manifest.File{{Name: "change.yaml", Content: []byte(text)}}, a.kube, manager.Served{b.Machine.Name, b.Cluster.Name}, env, "default")
	w.Must(err)
	return summary(report)
}

func summary(report *doctor.Report) (text string) {
	for _, c := range report.Changes {
		text += fmt.Sprintf("%s %d %v: %s\n", c.Action, c.Count, c.Machines, c.Reason)
	}
	for _, f := range report.Findings {
		if f.Level == doctor.Fault || f.Level == doctor.Unchecked {
			text += fmt.Sprintf("%s %v: %s => %s\n", f.Level, f.Objects, f.Problem, f.Remedy)
		}
	}
	return text
}

const (
	upgraded    = "Replace 2 [a b]: the version goes from v1.34.3 to v1.35.0\n"
	deleteFirst = "  replicas: 2\n  rollout: {strategy: {rollingUpdate: {maxUnavailable: 1}}}\n"
)

// renamed are the edits that put a new machine template in the place of the old one.
var renamed = []string{"Template\nmetadata:\n  name: test", "Template\nmetadata:\n  name: next", "Template\n        name: test", "Template\n        name: next"}

func TestTheDoctorKnowsWhatRuns(t *testing.T) {
	onMaas(t, 3, nil, func(w *world.World, _ *world.Maas) {
		a := newApplied(w, 2)
		writes := w.CallsLike("")
		wantText(w, a.told(doctor.Fault), "room for 1 of 2 new machines")
		want(w, "no change", a.edited(), "")
		want(w, "one more", a.edited("replicas: 2", "replicas: 3"), "Create 1 []: replicas go from 2 to 3\n")
		wantText(w, a.edited("replicas: 2", "replicas: 4"), "Create 2", "Fault [MachineDeployment default/md-0]: there is room for 1 of 2 new machines")
		want(w, "one less", a.edited("replicas: 2", "replicas: 1"), "Delete 1 [a b]: replicas go from 2 to 1\n")
		want(w, "a field that is taken out", a.edited("  replicas: 2\n", ""), "Delete 1 [a b]: replicas go from 2 to 1\n")
		want(w, "an upgrade with one spare host", a.edited("v1.34.3", "v1.35.0"), upgraded)
		want(w, "a new template", a.edited(renamed...), "Replace 2 [a b]: the machine template changes\n")
		foreign := "        kind: DockerMachineTemplate\n        name: test"
		wantText(w, a.edited("        kind: MaasMachineTemplate\n        name: test", foreign), "Unchecked [MachineDeployment default/md-0]", "2 machines may be replaced")
		want(w, "OnDelete", a.edited("v1.34.3", "v1.35.0", "  replicas: 2\n", "  replicas: 2\n  rollout: {strategy: {type: OnDelete}}\n"), "")

		alone := a.text[strings.LastIndex(a.text, "---\n"):]
		want(w, "the rest from the cluster", a.verdict(strings.ReplaceAll(alone, "v1.34.3", "v1.35.0")), upgraded)
		want(w, "writes", w.CallsLike(""), writes)
	})
}

func TestTheDoctorJudgesAnUpgradeOfAllHostsByItsStrategy(t *testing.T) {
	onMaas(t, 2, nil, func(w *world.World, _ *world.Maas) {
		a := newApplied(w, 2)
		wantText(w, a.edited("v1.34.3", "v1.35.0"), upgraded, "Fault [MachineDeployment default/md-0]: the rollout would never start", "set maxUnavailable to 1")
		want(w, "deleting first", a.edited("v1.34.3", "v1.35.0", "  replicas: 2\n", deleteFirst), upgraded)
		wantText(w, a.edited(append(renamed, "  replicas: 2\n", deleteFirst, "      minMemory:", "      tags: [large]\n      minMemory:")...), "Replace 2", "Unchecked", "servers that other machines give up")
	})
}

func TestTheDoctorReplacesEveryVMOnPaper(t *testing.T) {
	for name, token := range map[string]simproxmox.Token{"admin": simproxmox.AdminToken, "pool": simproxmox.PoolToken} {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, func(p *world.Proxmox) {
				p.Token, p.Machine.AllowedNodes, p.Site.Hosts[0].MemoryMiB = token, []string{"pve1"}, 16<<10
			}, func(w *world.World, _ *world.Proxmox) {
				a := newApplied(w, 2)
				want(w, "5 GiB each", a.edited(append(renamed, "memoryMiB: 4096", "memoryMiB: 5120")...), "Replace 2 [a b]: the machine template changes\n")
				wantText(w, a.edited(append(renamed, "memoryMiB: 4096", "memoryMiB: 6400")...), "Fault", "would stop after 1 of 2 machines, because no host has 6400 MiB")
				want(w, "deleting first", a.edited(append(renamed, "memoryMiB: 4096", "memoryMiB: 6400", "  replicas: 2\n", deleteFirst)...), "Replace 2 [a b]: the machine template changes\n")
			})
		})
	}
}

func TestTheDoctorGivesAnOldMachinesAddressToTheNext(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		a := newApplied(w, 2, func(c infrav1.Cluster) {
			c.(*infrav1.ProxmoxCluster).Spec.IPv4Config.Addresses = []string{"198.18.64.10-198.18.64.12"}
		})
		wantText(w, a.edited("v1.34.3", "v1.35.0"), "would never start", "every address")
		want(w, "deleting first", a.edited("v1.34.3", "v1.35.0", "  replicas: 2\n", deleteFirst), upgraded)
		want(w, "one more address", a.edited("v1.34.3", "v1.35.0", "64.12", "64.13"), upgraded)
	})
}

func TestTheDoctorFindsChangesThatWouldBeRefused(t *testing.T) {
	onMaas(t, 3, nil, func(w *world.World, _ *world.Maas) {
		a := newApplied(w, 1)
		for edit, says := range map[[2]string]string{
			{"      minMemory:", "      tags: [a]\n      minMemory:"}:               "Fault [MaasMachineTemplate default/test]: the API server would refuse the change to tags",
			{"dnsDomain: ", "dnsDomain: other."}:                                    "dnsDomain is immutable",
			{"      clusterName: test", "      clusterName: other"}:                 "Cluster API would refuse it: spec.clusterName",
			{"  name: md-0", "  name: md-0\n  namespace: nowhere"}:                  "the namespace nowhere does not exist",
			{"Template\n        name: test", "Template\n        name: x"}:           "MaasMachineTemplate x is neither in the files nor in the cluster",
			{"kind: MachineDeployment", "kind: MachineDeployments"}:                 "does not serve MachineDeployments",
			{"Template\nmetadata:\n  name: test", "Template\nmetadata:\n  name: x"}: "Unchecked [MaasMachineTemplate default/x]: nothing uses this template",
		} {
			wantText(w, a.edited(edit[0], edit[1]), says)
		}
		wantText(w, a.verdict("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"), "Unchecked []: the files have no bearing")
		// The cluster's key must not go to an address that a file names.
		wantText(w, a.verdict("{apiVersion: v1, kind: Secret, metadata: {name: test}, stringData: {MAAS_ENDPOINT: 'http://other.test/MAAS'}}"), "Fault [Secret default/test]", "MAAS_API_KEY")
	})
}

const (
	runningTopology = `{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: test}, spec: {topology: {classRef: {name: test}, version: v1.34.3,
  controlPlane: {replicas: 1}, workers: {machineDeployments: [{name: md, class: workers, replicas: 2}]}, variables: [{name: cores, value: 2}]}}}
`
	runningClass = `apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: test}
spec:
  infrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: ProxmoxClusterTemplate, name: test}}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: test}
    machineInfrastructure: {templateRef: ` + templateRef + `}
  workers:
    machineDeployments:
      - class: workers
        bootstrap: {templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: test}}
        infrastructure: {templateRef: ` + templateRef + `}
  variables: [{name: cores, required: true, schema: {openAPIV3Schema: {type: integer}}}]
  patches:
    - name: cores
      definitions:
        - selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: ProxmoxMachineTemplate, matchResources: {machineDeploymentClass: {names: [workers]}}}
          jsonPatches:
            - {op: add, path: /spec/template/spec/numCores, valueFrom: {variable: cores}}
            - {op: add, path: /spec/template/spec/description, valueFrom: {variable: builtin.machineDeployment.infrastructureRef.name}}
`
	workersConfig = "{apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, metadata: {name: test}, spec: {template: {spec: {preKubeadmCommands: [first]}}}}\n"
	// ofClass are the class's other templates, and what Cluster API has made of them.
	ofClass = `
{apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, metadata: {name: test}, spec: {template: {spec: {kubeadmConfigSpec: {verbosity: 1}}}}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: ProxmoxClusterTemplate, metadata: {name: test}, spec: {template: {spec: {credentialsRef: {name: test}}}}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: ProxmoxMachineTemplate, metadata: {name: test}, spec: {template: {spec: {templateID: 9000}}}}
---
{apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlane, metadata: {name: test-x7k2p}, spec: {version: v1.34.3, replicas: 1}, status: {version: v1.34.3}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, spec: {clusterName: test, replicas: 2, template: {spec: {version: v1.34.3}}},
  metadata: {name: test-md-q9z4w, labels: {topology.cluster.x-k8s.io/deployment-name: md}}}
`
)

func TestTheDoctorFindsAClassInTheCluster(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
		cluster := w.ReadyCluster()
		cluster.NewMachine("cp").AwaitRunning()
		for _, name := range []string{"a", "b"} {
			cluster.NewMachine(name).AwaitRunning().EditOwner(func(m *clusterv1.Machine) { m.Labels[clusterv1.MachineDeploymentNameLabel] = "test-md-q9z4w" })
		}
		cluster.EditCluster(func(c *clusterv1.Cluster) {
			w.Must(yaml.Unmarshal([]byte(runningTopology), c))
			c.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{APIGroup: controlplanev1.GroupVersion.Group, Kind: "KubeadmControlPlane", Name: "test-x7k2p"}
		})
		a := applied{newDraft(w), runningTopology, copyOfWorld(w, parse(w, strings.Join([]string{runningClass, workersConfig, ofClass}, "---\n")))}
		const newTemplate = "Replace 2 [a b]: the machine template changes\n"
		want(w, "no change", a.edited(), "")
		want(w, "an upgrade", a.edited("v1.34.3", "v1.35.0"), "Replace 1 [cp]: the version goes from v1.34.3 to v1.35.0\n"+upgraded)
		want(w, "an upgrade that the workers defer", a.edited("v1.34.3", "v1.35.0", "name: md,", "name: md, metadata: {annotations: {topology.cluster.x-k8s.io/defer-upgrade: ''}},"),
			"Replace 1 [cp]: the version goes from v1.34.3 to v1.35.0\n")
		wantText(w, a.edited("v1.34.3", "v1.36.0"), "Fault [Cluster default/test]: Cluster API would refuse it", "version cannot be increased")
		want(w, "a variable", a.edited("value: 2", "value: 4"), newTemplate)
		want(w, "replicas that are left to others", a.edited(", replicas: 2", ""), "")
		want(w, "a new name", a.edited("name: md,", "name: other,"), "Create 2 []: it is new\nDelete 2 [a b]: the topology no longer has it\n")
		wantText(w, a.edited("{name: test}, version", "{name: other}, version"), "ClusterClass other is neither in the files nor in the cluster")

		a.text = runningClass
		want(w, "the class alone", a.edited(), "")
		want(w, "a patch", a.edited("numCores", "numSockets"), newTemplate)
		wantText(w, a.edited("metadata: {name: test}", "metadata: {name: other}"), "Unchecked [ClusterClass default/other]: no Cluster uses this class")
		a.text = workersConfig
		want(w, "a template of the class", a.edited("first", "second"), "Replace 2 [a b]: the bootstrap configuration changes\n")
	})
}
