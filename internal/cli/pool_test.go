package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"
)

const (
	hivePool = `apiVersion: hive.openshift.io/v1
kind: MachinePool
metadata: {name: demo-infra, namespace: demo}
spec:
  clusterDeploymentRef: {name: demo}
  name: infra
  replicas: 3
  platform:
    aws: {type: large, rootVolume: {size: 1, type: gp3}}
`
	infrastructure = `apiVersion: config.openshift.io/v1
kind: Infrastructure
metadata: {name: cluster}
status: {infrastructureName: c, platformStatus: {type: AWS, aws: {region: r}}}
`
)

// workerSet takes its labels in flow style.
func workerSet(name, zone, labels string) string {
	return fmt.Sprintf(`apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata: {name: %s, namespace: openshift-machine-api, creationTimestamp: 2020-10-14T06:51:29Z, labels: {%s}}
spec:
  replicas: 1
  template:
    metadata: {creationTimestamp: null}
    spec: {providerSpec: {value: {kind: AWSMachineProviderConfig, instanceType: large, ami: {id: ami}, placement: {availabilityZone: %s}}}}
`, name, labels, zone)
}

var remoteObjects = []string{infrastructure, workerSet("c-worker-b", "b", ""), workerSet("c-worker-a", "a", "")}

var remoteFile = strings.Join(remoteObjects, "---\n")

// planFor runs the command on two texts. Its output is empty exactly if it fails.
func planFor(t *testing.T, pool, remote string, flags ...string) (list, report string) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{"pool": pool, "remote": remote} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var stdout, stderr strings.Builder
	status := Run(t.Context(), append([]string{"pool", "plan", "-f", filepath.Join(dir, "pool"), "--remote", filepath.Join(dir, "remote")}, flags...), &stdout, &stderr)
	if (status == 0) != (stdout.Len() > 0) {
		t.Errorf("status %d, with the output %q", status, stdout.String())
	}
	return stdout.String(), stderr.String()
}

func toJSON(t *testing.T, text string) string {
	t.Helper()
	converted, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return string(converted)
}

func TestAPlanListsWhatThePoolWouldHaveAndReportsTheChanges(t *testing.T) {
	autoscaled := strings.Replace(hivePool, "replicas: 3", "autoscaling: {minReplicas: 1, maxReplicas: 1}", 1)
	list, report := planFor(t, autoscaled, remoteFile)
	if want := `create MachineSet c-infra-a: replicas 1
create MachineSet c-infra-b: replicas 0
create MachineAutoscaler c-infra-a: 1 to 1 replicas
create ClusterAutoscaler default
`; report != want || !strings.HasSuffix(list, "kind: List\n") {
		t.Errorf("got\n%s%s", report, list)
	}
	if asJSON, _ := planFor(t, autoscaled, remoteFile, "-o", "json"); asJSON[0] != '{' || toJSON(t, asJSON) != toJSON(t, list) {
		t.Errorf("in JSON it is %s", asJSON)
	}

	applied := remoteFile + "---\n" + list
	if _, report := planFor(t, autoscaled, applied); !strings.HasPrefix(report, "Nothing to do") {
		t.Errorf("once it is applied, there is still this to do:\n%s", report)
	}
	if _, report := planFor(t, strings.Replace(hivePool, "type: large", "zones: [b], type: large", 1), applied); report != `delete MachineAutoscaler c-infra-a: the pool no longer autoscales its MachineSet
change MachineSet c-infra-b: replicas 0 to 3
delete MachineSet c-infra-a: its zone is no longer in the pool
` {
		t.Errorf("got\n%s", report)
	}
	if _, report := planFor(t, autoscaled, applied, "--zones", "c"); !strings.Contains(report, "create MachineSet c-infra-c") || strings.Contains(report, "delete") {
		t.Errorf("with another answer of the cloud:\n%s", report)
	}
}

func TestAPlanSaysWhatItAssumed(t *testing.T) {
	with := func(fields string) string { return strings.Replace(hivePool, "type: large", fields+", type: large", 1) }
	hives := remoteFile + "---\n" + workerSet("odd", "a", "hive.openshift.io/machine-pool: infra")
	for _, c := range []struct{ pool, remote, flags, says string }{
		{hivePool, remoteFile, "--zones z,y", "create MachineSet c-infra-y: replicas 2\ncreate MachineSet c-infra-z: replicas 1\n"},
		{with("zones: [x]"), remoteFile, "--zones y", "create MachineSet c-infra-x: replicas 3\nNote: the pool lists its zones"},
		{with("zones: [b, a], subnets: [s, t]"), remoteFile, "", "from their order, this plan assumes that t is in a"},
		{hivePool, hives, "--take-over", "adopt MachineSet odd: replicas 1 to 2\nNote: this is the plan with adoptMachineSets: [odd]"},
		{hivePool + "status: {infrastructureName: other, machineSets: [{name: other-a, zone: a}]}", remoteFile, "", "create MachineSet c-infra-a"},
	} {
		if list, report := planFor(t, c.pool, c.remote, strings.Fields(c.flags)...); list == "" || !strings.Contains(report, c.says) {
			t.Errorf("got %q, want %q", report, c.says)
		}
	}
}

func TestEveryWayToSaveObjectsGivesTheSamePlan(t *testing.T) {
	var items []string
	for _, object := range remoteObjects {
		items = append(items, toJSON(t, object))
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(remoteFile)
	if err != nil {
		t.Fatal(err)
	}
	bare := strings.NewReplacer(`"apiVersion":"machine.openshift.io/v1beta1",`, "", `"kind":"MachineSet",`, "").Replace(items[1] + "," + items[2])
	const others = "apiVersion: cluster.x-k8s.io/v1beta2\nkind: MachineSet\nmetadata: {name: c-infra-a}\n---\n# Nothing.\n---\n"
	want, _ := planFor(t, hivePool, remoteFile)
	for name, remote := range map[string]string{
		"a List":                    `{"apiVersion":"v1","kind":"List","items":[` + strings.Join(items, ",") + "]}",
		"a list of one kind":        items[0] + `{"apiVersion":"machine.openshift.io/v1beta1","kind":"MachineSetList","items":[` + bare + "]}",
		"appended JSON":             strings.Join(items, "\n"),
		"CRLF and a BOM":            "\ufeff" + strings.ReplaceAll(remoteFile, "\n", "\r\n"),
		"UTF-16":                    utf16,
		"other objects":             others + remoteFile,
		"objects that appear twice": remoteFile + "---\n" + remoteFile,
		"an overridden merge key":   strings.Replace(remoteFile, "aws: {region: r}", "aws: {<<: {region: q}, region: r}", 1),
	} {
		if got, report := planFor(t, others+hivePool, remote); got != want || want == "" {
			t.Errorf("%s: %s%s", name, report, got)
		}
	}
}

func TestAPlanThatCannotBeMadeNamesTheCauseAndTheRemedy(t *testing.T) {
	edit := func(from, to string) string { return strings.Replace(hivePool, from, to, 1) }
	for _, c := range []struct{ pool, remote, flags, says string }{
		{"", remoteFile, "", "holds 0 pools"},
		{hivePool + "---\n" + hivePool, remoteFile, "", "holds 2 pools"},
		{"just text", remoteFile, "", "document 1 is not a Kubernetes object"},
		{edit("replicas", "replica"), remoteFile, "", "spec.replica: unknown field"},
		{edit("aws:", "vsphere:"), remoteFile, "", "spec.platform.vsphere: unknown field"},
		{edit("name: infra", "name: worker"), remoteFile, "", "set spec.adoptExisting"},
		{edit("type: large", "zones: [a], subnets: [s, t], type: large"), remoteFile, "", "list only the private subnets"},
		{hivePool, remoteObjects[1], "", "there is no Infrastructure"},
		{hivePool, infrastructure, "", "give them with --zones"},
		{hivePool, infrastructure, "--zones a", "whose image could be copied"},
		{hivePool, remoteFile, "--zones=", "offers no zones"},
		{hivePool, strings.Join(remoteObjects, ""), "", "put a line --- between them"},
		{hivePool, remoteFile + "---\n" + workerSet("c-worker-a", "b", ""), "", "MachineSet c-worker-a is given twice"},
		{hivePool, strings.Replace(remoteFile, "replicas: 1", "replicas: one", 1), "", "MachineSet c-worker-b cannot be read"},
		{hivePool, remoteFile + "---\n" + workerSet("odd", "a", "hive.openshift.io/machine-pool: infra"), "", "add --take-over"},
		{hivePool, remoteFile, "--zones a;b", `"a;b", which is not a zone name`},
		{hivePool, remoteFile, "-o table", "choose yaml or json"},
		{hivePool, remoteFile, "-f - --remote -", "only one file can be standard input"},
		{hivePool, remoteFile, "--remote nowhere.yaml", "nowhere.yaml: no such file"},
	} {
		if list, report := planFor(t, c.pool, c.remote, strings.Fields(c.flags)...); list != "" || !strings.Contains(report, c.says) {
			t.Errorf("got %q, want %q", report, c.says)
		}
	}
}
