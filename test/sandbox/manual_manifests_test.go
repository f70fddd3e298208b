package sandbox_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard/test/support/manual"
)

var (
	// fragmentHead is the first line of a block that shows only a part of an object.
	fragmentHead = regexp.MustCompile(`^# (\w+): (\S+)\n`)
	listItem     = regexp.MustCompile(`\[\d*\]$`)
	namespaces   = regexp.MustCompile(`(?m)^(  |metadata: \{.*)namespace: [\w-]+`)
)

// dryRunManifest has the API server judge a block of YAML.
func (u user) dryRunManifest(text string) error {
	head := fragmentHead.FindStringSubmatch(text)
	switch {
	case strings.HasPrefix(text, "# File: "):
		return yaml.UnmarshalStrict([]byte(text), new(any))
	case head != nil:
		return u.dryRunFragment(head[1], head[2], text)
	default:
		_, err := u.try(namespaces.ReplaceAllString(text, "${1}namespace: "+u.namespace),
			`manifest=$(clusterctl generate yaml); printf '%s' "$manifest" | kubectl apply -n $NS --dry-run=server --validate=strict -f -`)
		return err
	}
}

// dryRunFragment puts the fragment into an object that has nothing else. So only an unknown field
// counts, or a wrong value within the fragment.
func (u user) dryRunFragment(kind, path, text string) error {
	var content any
	if err := yaml.UnmarshalStrict([]byte(text), &content); err != nil {
		return err
	}
	for _, name := range slices.Backward(strings.Split(path, ".")) {
		if listItem.MatchString(name) {
			name, content = listItem.ReplaceAllString(name, ""), []any{content}
		}
		content = map[string]any{name: content}
	}
	object := &unstructured.Unstructured{}
	object.Object, _ = content.(map[string]any)
	kinds, err := u.kube.RESTMapper().KindsFor(schema.GroupVersionResource{Resource: strings.ToLower(kind)})
	if err != nil {
		return err
	}
	object.SetGroupVersionKind(kinds[0])
	object.SetName("fragment")
	object.SetNamespace(u.namespace)
	err = u.kube.Create(u.Context(), object, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict))
	invalid, is := errors.AsType[*apierrors.StatusError](err)
	if !is || !apierrors.IsInvalid(err) {
		return err
	}
	for _, cause := range invalid.Status().Details.Causes {
		if cause.Type != metav1.CauseTypeFieldValueRequired && strings.HasPrefix(cause.Field, strings.ReplaceAll(path, "[]", "[0]")+".") {
			return fmt.Errorf("%s: %s", cause.Field, cause.Message)
		}
	}
	return nil
}

func TestTheManualsManifestsPassADryRun(t *testing.T) {
	u, count := userOfShared(t, "manual"), 0
	for _, page := range manual.Pages(t) {
		blocks := page.BlocksIn("yaml")
		for _, block := range page.BlocksIn("sh") {
			blocks = append(blocks, block.Manifests()...)
		}
		for _, block := range blocks {
			count++
			if err := u.dryRunManifest(block.Text); err != nil {
				t.Errorf("%s: %v", block.Place, err)
			}
		}
	}
	if t.Logf("checked %d manifests", count); count == 0 {
		t.Error("no manifest was found")
	}
	for _, wrong := range []string{
		"# ProxmoxMachineTemplate: spec.template.spec\ncores: 4\n",
		"# ProxmoxMachineTemplate: spec.template.spec\nnumCores: four\n",
		"# MaasMachine: spec\ndiskErase: Thorough\n",
		"# MaasHost: spec\nzone: a\n",
		"apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ntext: {a: b}\n",
		"numCores: 4\n",
	} {
		if u.dryRunManifest(wrong) == nil {
			t.Errorf("this passes:\n%s", wrong)
		}
	}
}
