package sandbox_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

var kubemarkVersions = []string{"v1beta1", "v1alpha4"}

type kubemarkCase struct{ spec, refusal string }

func kubemarkMemory(quantity string) string { return `"memoryCapacity":` + quantity }

func kubemarkGPUs(quantity string) string {
	return `"kubemarkOptions":{"extendedResources":{"example.com/gpu":` + quantity + `}}`
}

// kubemarkAdmit is a dry run. What it admits, it decodes as the manager would, and returns the settings.
func (u user) kubemarkAdmit(manifest string) (infrav1.KubemarkMachineSettings, error) {
	u.Helper()
	stored := u.parse(manifest)
	if err := u.kube.Create(u.Context(), stored, client.DryRunAll, client.FieldValidation("Strict")); err != nil {
		return infrav1.KubemarkMachineSettings{}, err
	}
	data, err := stored.MarshalJSON()
	u.must(err)
	if stored.GetKind() == "KubemarkMachine" {
		var machine infrav1.KubemarkMachine
		u.must(json.Unmarshal(data, &machine))
		return machine.Spec.KubemarkMachineSettings, nil
	}
	var template infrav1.KubemarkMachineTemplate
	u.must(json.Unmarshal(data, &template))
	return template.Spec.Template.Spec, nil
}

func (u user) kubemarkWantAdmission(cases []kubemarkCase) {
	u.Helper()
	for _, c := range cases {
		for _, version := range kubemarkVersions {
			for _, kind := range []string{"KubemarkMachine", "KubemarkMachineTemplate"} {
				manifest := object(version, kind, "x", c.spec)
				_, err := u.kubemarkAdmit(manifest)
				u.wantRefusal(manifest, err, c.refusal)
			}
		}
	}
}

func TestAKubemarkMachineNeedsNoSpec(t *testing.T) {
	t.Parallel()
	u := userOfShared(t, "kubemark-defaults")
	for _, version := range kubemarkVersions {
		machine, template := object(version, "KubemarkMachine", "x", ""), object(version, "KubemarkMachineTemplate", "x", "")
		for _, manifest := range []string{
			machine, strings.Replace(machine, `,"spec":{}`, "", 1), strings.Replace(machine, `"spec":{}`, `"spec":null`, 1),
			template, strings.Replace(template, `"spec":{}`, "", 1),
		} {
			if settings, err := u.kubemarkAdmit(manifest); err != nil || settings.Runtime != infrav1.KubemarkPod {
				t.Errorf("%s: got the runtime %q and %v", manifest, settings.Runtime, err)
			}
		}
		_, err := u.kubemarkAdmit(strings.Replace(template, `"template":{"spec":{}}`, "", 1))
		u.wantRefusal("a template without one", err, "spec.template: Required")
	}
}

func TestWhichKubemarkSettingsTheAPIServerAccepts(t *testing.T) {
	t.Parallel()
	const (
		inProcess = `"runtime":"InProcess",`
		mount     = `"extraMounts":[{"name":"m","hostPath":"/a","containerPath":"/b"}]`
		backing   = `"kubemarkHollowPodClusterSecretRef":{"apiVersion":"v1","kind":"Secret","name":"s"}`
		after     = `"turnUnhealthyAfter":true`
		periodic  = `"turnUnhealthyPeriodically":true`
		healthy   = `,"healthyDuration":"40s"`
		unhealthy = `,"unhealthyDuration":"1m30s"`
	)
	cases := []kubemarkCase{
		{`"image":"example.com/kubemark:v1",` + mount + "," + backing, ""},
		{`"runtime":"Process"`, "Unsupported value"},
		{`"image":"two words"`, "spec.image"},
		{backing + `,"credentialsRef":{"name":"s"}`, "remove one"},
		{inProcess + `"image":"i"`, "has no Pod"},
		{inProcess + mount, "has no Pod"},
		{inProcess + backing, "has no Pod"},
		{inProcess + `"credentialsRef":{"name":"s"}`, "has no Pod"},
		{inProcess + after + healthy, ""},
		{periodic + healthy + unhealthy, ""},
		{after + "," + periodic + healthy, ""},
		{after + unhealthy, "needs healthyDuration"},
		{periodic + unhealthy, "needs healthyDuration"},
		{periodic + healthy, "needs unhealthyDuration"},
		{`"deletionTimeout":"0s"`, ""},
		{`"healthyDuration":"0s"`, "a second or more"},
		{`"unhealthyDuration":"999ms"`, "a second or more"},
	}
	for _, field := range []string{"healthyDuration", "unhealthyDuration", "deletionTimeout"} {
		for _, bad := range []string{"soon", "", "40", "1d", "-1s", "9999999h"} {
			cases = append(cases, kubemarkCase{fmt.Sprintf("%q:%q", field, bad), "must be a duration"})
		}
		cases = append(cases, kubemarkCase{fmt.Sprintf("%q:40", field), "must be of type string"})
	}
	userOfShared(t, "kubemark-create").kubemarkWantAdmission(cases)
}

// One object that the manager cannot decode, or not in a lifetime, would stop every tenant's machines.
func TestNoKubemarkObjectIsStoredThatTheManagerCannotRead(t *testing.T) {
	t.Parallel()
	taintedAt := func(time string) string {
		return `"kubemarkOptions":{"registerWithTaints":[{"key":"k","effect":"NoExecute","timeAdded":"` + time + `"}]}`
	}
	cases := []kubemarkCase{
		{kubemarkMemory("0"), "above zero"},
		{kubemarkGPUs("0"), ""},
		{`"numCores":2147483647`, ""},
		{`"numCores":2147483648`, "less than or equal to"},
		{`"numCores":0`, "greater than or equal to"},
		{taintedAt("2026-01-02T03:04:05.6+01:00"), ""},
		{taintedAt("2026-01-02t03:04:05z"), "timeAdded"},
		{taintedAt("2026-01-02T03:04:05+99:00"), "timeAdded"},
		{taintedAt("2026-02-31T03:04:05Z"), "timeAdded"},
	}
	for refusal, quantities := range map[string][]string{
		"": {`2`, `"2"`, `"16Gi"`, `"1.5G"`, `"4e9"`, `9223372036854775807`, `"9999999999999999999.999999999e-99"`},
		"should match": {
			`"lots"`, `""`, `"16GB"`, `"16 Gi"`, `"16Gi\n"`, `"1e1.5"`, `"-1Gi"`, `"1e999999999"`, `"1e-999999999"`, `"` + strings.Repeat("9", 1000) + `"`,
		},
		"a quantity is a number":         {`-1`},
		"must be of type integer,string": {`1.5`, `1e30`, `true`},
	} {
		for _, quantity := range quantities {
			cases = append(cases, kubemarkCase{kubemarkMemory(quantity), refusal}, kubemarkCase{kubemarkGPUs(quantity), refusal})
		}
	}
	userOfShared(t, "kubemark-decode").kubemarkWantAdmission(cases)
}

func TestWhichChangesToKubemarkObjectsTheAPIServerAccepts(t *testing.T) {
	t.Parallel()
	u := userOfShared(t, "kubemark-change")
	const (
		small = `"numCores":1`
		bound = `,"providerID":"kubemark://a",` + claim
	)
	for i, c := range []struct{ kind, before, after, refusal string }{
		{"KubemarkMachine", small, `"numCores":2,"deletionTimeout":"1m"`, ""},
		{"KubemarkMachine", small, `"runtime":"InProcess"`, "runtime is immutable"},
		{"KubemarkMachine", `"runtime":"InProcess"`, small, "runtime is immutable"},
		{"KubemarkMachine", small, kubemarkMemory(`"1e-999999999"`), "should match"},
		{"KubemarkMachine", small + bound, small, "keeps its providerID and its claim"},
		{"KubemarkMachine", small + bound, small + strings.Replace(bound, "//a", "//b", 1), "keeps its providerID and its claim"},
		{"KubemarkMachineTemplate", small, small + `,"runtime":"Pod"`, ""},
		{"KubemarkMachineTemplate", small, `"numCores":2`, "is immutable"},
		{"KubemarkMachineTemplate", ``, `"runtime":"InProcess"`, "is immutable"},
		{"KubemarkMachineTemplate", kubemarkGPUs("1"), kubemarkGPUs("2"), "is immutable"},
	} {
		for _, version := range kubemarkVersions {
			name := fmt.Sprint(version, "-", i)
			u.must(u.kube.Create(u.Context(), u.parse(object(version, c.kind, name, c.before))))
			after := object(version, c.kind, name, c.after)
			u.wantRefusal(after, u.tryReplace(after), c.refusal)
		}
	}
}
