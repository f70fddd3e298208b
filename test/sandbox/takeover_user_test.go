package sandbox_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard/test/support/reference"
)

const infraGroup = "infrastructure.cluster.x-k8s.io"

func (p oldProvider) labels() string {
	return fmt.Sprintf(`{clusterctl.cluster.x-k8s.io: "", cluster.x-k8s.io/provider: infrastructure-%s}`, p.name)
}

// installOldCRDs puts a provider's in place of Nodeyard's, whose objects are lost. Its release adds the
// labels and the conversion webhook that its sources lack.
func (u user) installOldCRDs(p oldProvider, edits ...func(*apiextensionsv1.CustomResourceDefinition)) {
	u.Helper()
	files, err := filepath.Glob(filepath.Join(reference.Path(u.T, p.crds), "*.yaml"))
	u.must(err)
	for _, file := range files {
		crd := &apiextensionsv1.CustomResourceDefinition{}
		text, err := os.ReadFile(file)
		u.must(errors.Join(err, yaml.Unmarshal(text, crd), yaml.Unmarshal([]byte(p.labels()), &crd.Labels)))
		crd.Labels[clusterv1.GroupVersion.Group+"/"+p.contract] = p.version
		if len(crd.Spec.Versions) > 1 {
			crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.WebhookConverter, Webhook: &apiextensionsv1.WebhookConversion{
				ConversionReviewVersions: []string{"v1"},
				ClientConfig:             &apiextensionsv1.WebhookClientConfig{Service: &apiextensionsv1.ServiceReference{Namespace: p.namespace, Name: "webhook"}},
			}}
		}
		if p.editCRD != nil {
			p.editCRD(crd)
		}
		for _, edit := range edits {
			edit(crd)
		}
		u.sh(`for o in $(kubectl get %[1]s -o name); do kubectl patch $o --type merge -p '{"metadata":{"finalizers":null}}'; done; kubectl delete crd %[1]s`, crd.Name)
		u.must(u.kube.Create(u.Context(), crd))
		u.await("the old CRD to be served", func() bool {
			_, err := u.try("", fmt.Sprintf("kubectl get --raw /apis/%s/%s/%s", infraGroup, p.version, crd.Spec.Names.Plural))
			return err == nil
		})
	}
	u.forgetDiscovery()
}

// forgetDiscovery is needed because kubectl keeps a kind's version for hours.
func (u user) forgetDiscovery() { u.sh("kubectl api-resources >/dev/null") }

// installOldManager comes after the objects: nothing answers the webhook, so they cannot be written any more.
func (u user) installOldManager(p oldProvider) {
	u.Helper()
	_, err := u.try(strings.NewReplacer("LABELS", p.labels(), "NAMESPACE", p.namespace, "PROVIDER", p.name, "BACKEND", p.backend).Replace(`
apiVersion: v1
kind: Namespace
metadata: {name: NAMESPACE, labels: LABELS}
---
apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3
kind: Provider
metadata: {name: infrastructure-PROVIDER, namespace: NAMESPACE, labels: LABELS}
providerName: PROVIDER
type: InfrastructureProvider
version: v0.1.0
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: manager, namespace: NAMESPACE, labels: LABELS}
spec:
  selector: {matchLabels: LABELS}
  template:
    metadata: {labels: LABELS}
    spec: {containers: [{name: manager, image: none.invalid/manager}]}
---
apiVersion: v1
kind: Service
metadata: {name: webhook, namespace: NAMESPACE, labels: LABELS}
spec: {ports: [{port: 443}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: NAMESPACE-validating, labels: LABELS}
webhooks:
  - name: machines.old.example
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: NAMESPACE, name: webhook}}
    rules: [{apiGroups: [infrastructure.cluster.x-k8s.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [BACKENDmachines]}]
`), "kubectl create -f -")
	u.must(err)
}

// storeOld creates an object as the old provider has it, from its spec and status in YAML.
func (u user) storeOld(p oldProvider, kindSuffix string, like metav1.Object, body string) *unstructured.Unstructured {
	u.Helper()
	object := &unstructured.Unstructured{}
	text, err := yaml.YAMLToJSON([]byte(fmt.Sprintf("apiVersion: %s/%s\nkind: %s\n%s", infraGroup, p.version, p.kindPrefix+kindSuffix, body)))
	u.must(errors.Join(err, object.UnmarshalJSON(text)))
	object.SetNamespace(u.namespace)
	object.SetName(like.GetName())
	object.SetLabels(like.GetLabels())
	object.SetAnnotations(like.GetAnnotations())
	object.SetOwnerReferences(like.GetOwnerReferences())
	object.SetFinalizers(like.GetFinalizers())
	status := object.Object["status"]
	u.must(u.kube.Create(u.Context(), object, client.FieldValidation(metav1.FieldValidationStrict)))
	if status != nil {
		object.Object["status"] = status
		u.must(u.kube.Status().Update(u.Context(), object, client.FieldValidation(metav1.FieldValidationStrict)))
	}
	return object
}

// takeoverReport decodes the documented shape.
type takeoverReport struct {
	Switched          bool
	Machines, Adopted int
	Findings          []takeoverFinding
}

type takeoverFinding struct {
	Level, Problem, Remedy string
	Objects                []string
}

// check also holds the exit status to the findings.
func (u user) check(p oldProvider) takeoverReport {
	u.Helper()
	var report takeoverReport
	output, err := u.try("", "nodeyard takeover check -o json "+p.backend)
	if json.Unmarshal([]byte(output), &report) != nil || (err != nil) != (len(report.at("Blocker")) > 0) {
		u.Fatalf("the check ended in %v, and printed %s", err, output)
	}
	return report
}

func (r takeoverReport) at(levels ...string) []takeoverFinding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f takeoverFinding) bool { return !slices.Contains(levels, f.Level) })
}

// wantFindings takes a text for each finding at a level.
func (u user) wantFindings(report takeoverReport, level string, texts ...string) {
	u.Helper()
	found := report.at(level)
	if len(found) != len(texts) {
		u.Errorf("want %d findings of the level %s, got %+v", len(texts), level, found)
	}
	u.wantText(fmt.Sprint(found), texts...)
}

// setClusterPaused waits for Cluster API's webhook, which the sandbox lacks during a restart.
func (u user) setClusterPaused(name string, paused bool) {
	u.Helper()
	u.await("Cluster API's webhook", func() bool {
		_, err := u.try("", fmt.Sprintf(`kubectl patch -n $NS cluster %s --type merge -p '{"spec":{"paused":%t}}'`, name, paused))
		if err != nil && strings.Contains(err.Error(), "failed calling webhook") {
			return false
		}
		u.must(err)
		return true
	})
}

// removeOldProvider is the manual's step.
func (u user) removeOldProvider(p oldProvider) {
	u.Helper()
	u.sh("clusterctl delete --infrastructure %s", p.name)
	u.await("its Pods to go", func() bool { return u.sh("kubectl get pods -n %s -o name", p.namespace) == "" })
}

// specsAndStatuses returns those of the back end's objects, as its present CRDs show them.
func (u user) specsAndStatuses(p oldProvider) string {
	u.Helper()
	u.forgetDiscovery()
	return u.sh(`kubectl get %[1]sclusters,%[1]smachines,%[1]smachinetemplates -o jsonpath='{range .items[*]}{.apiVersion} {.metadata.uid} {.metadata.finalizers} {.spec} {.status}{"\n"}{end}'`, p.backend)
}
