package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func fileWith(t *testing.T, text string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "input.yaml")
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

// failure returns all that a command prints which must fail.
func failure(t *testing.T, args ...string) string {
	t.Helper()
	var out strings.Builder
	if status := Run(t.Context(), args, &out, &out); status != 1 {
		t.Errorf("nodeyard %v has the status %d", args, status)
	}
	return out.String()
}

func TestFilesBeyondTheLimitsAreRefused(t *testing.T) {
	const object = "apiVersion: v1\nkind: ConfigMap\n"
	aliases := func(n int) string {
		return object + "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", n) + "]\n"
	}
	large := fileWith(t, "")
	if err := os.Truncate(large, 33<<20); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct{ file, says string }{
		"large":                   {large, "more than 32 MiB"},
		"aliases":                 {fileWith(t, aliases(100)), "aliases expand to more than 4 MiB"},
		"aliases in many objects": {fileWith(t, strings.Repeat(aliases(20)+"---\n", 5)), "aliases expand to more than 4 MiB"},
		"dense":                   {fileWith(t, object+"a: ["+strings.Repeat("1,", 1_000_000)+"]"), "more than 1000000 lines and entries"},
		"deep":                    {fileWith(t, object+"a: "+strings.Repeat("[", 200)+strings.Repeat("]", 200)), "more than 100 levels"},
		"many":                    {fileWith(t, strings.Repeat(`{"apiVersion": "v1", "kind": "ConfigMap"}`, 20_001)), "more than 20000 objects"},
	} {
		pool := fileWith(t, hivePool)
		for _, args := range [][]string{{"doctor", "-f", c.file}, {"pool", "plan", "-f", c.file, "--remote", pool}, {"pool", "plan", "-f", pool, "--remote", c.file}} {
			if got := failure(t, args...); !strings.Contains(got, c.says) {
				t.Errorf("%s, %v: %.300q", name, args, got)
			}
		}
	}
}

const hollowTemplate = "{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: KubemarkMachineTemplate, metadata: {name: t}, spec: {template: {spec: {runtime: InProcess, %s}}}}\n---\n"

func TestDoctorStopsListingFaultsAtAThousand(t *testing.T) {
	var fields strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&fields, "f%d: 1, ", i)
	}
	got := failure(t, "doctor", "-f", fileWith(t, fmt.Sprintf(hollowTemplate, fields.String())))
	if listed := strings.Count(got, "is not a field of this kind"); listed != 1000 || !strings.Contains(got, "more problems") {
		t.Errorf("%d faults are listed", listed)
	}
}

func TestASpecWithTooManyValuesIsNotValidated(t *testing.T) {
	const says = "spec has more than 2500 values"
	taints := "[" + strings.Repeat("{}, ", 2500) + "]"
	if got := failure(t, "doctor", "-f", fileWith(t, fmt.Sprintf(hollowTemplate, "kubemarkOptions: {registerWithTaints: "+taints+"}"))); !strings.Contains(got, says) {
		t.Errorf("doctor says %.300q", got)
	}
	if _, got := planFor(t, hivePool+"  taints: "+taints+"\n", remoteFile); !strings.Contains(got, says) {
		t.Errorf("the plan says %.300q", got)
	}
}

func TestNegativeReplicasAreAFault(t *testing.T) {
	for path, object := range map[string]string{
		"spec.replicas is -1": "apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, spec: {replicas: -1}",
		"spec.replicas is -2": "apiVersion: cluster.x-k8s.io/v1beta1, kind: MachineSet, spec: {replicas: -2}",
		"spec.replicas is -3": "apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlane, spec: {replicas: -3}",

		"spec.topology.controlPlane.replicas is -1":                  "apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, spec: {topology: {controlPlane: {replicas: -1}}}",
		"spec.topology.workers.machineDeployments[1].replicas is -1": "apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, spec: {topology: {workers: {machineDeployments: [{replicas: 0}, {replicas: -1}]}}}",
		"spec.topology.workers.machinePools[0].replicas is -1":       "apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, spec: {topology: {workers: {machinePools: [{replicas: -1}]}}}",
	} {
		if got := failure(t, "doctor", "-f", fileWith(t, fmt.Sprintf(hollowTemplate, "")+"{metadata: {name: o}, "+object+"}")); !strings.Contains(got, "Problem: "+path) {
			t.Errorf("want %q, got %s", path, got)
		}
	}

	const autoscaler = "---\n{apiVersion: autoscaling.openshift.io/v1beta1, kind: MachineAutoscaler, metadata: {name: a}, spec: {minReplicas: -1, maxReplicas: 1}}"
	for says, files := range map[string][2]string{
		"spec.replicas: Invalid value: -1":              {strings.Replace(hivePool, "replicas: 3", "replicas: -1", 1), remoteFile},
		"MachineSet c-worker-b has a negative number":   {hivePool, strings.Replace(remoteFile, "replicas: 1", "replicas: -1", 1)},
		"MachineAutoscaler a has a negative number of ": {hivePool, remoteFile + autoscaler},
	} {
		if list, report := planFor(t, files[0], files[1]); list != "" || !strings.Contains(report, says) {
			t.Errorf("want %q, got %s", says, report)
		}
	}
}
