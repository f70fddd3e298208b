package sandbox_test

import (
	"fmt"
	"strings"
	"testing"
)

const (
	machineSpec = `"image":"i","minCPU":1,"minMemory":1`
	clusterSpec = `"dnsDomain":"maas"`
	claim       = `"claim":{"holder":"a/b","token":"0123456789abcdef","mark":"m","server":"s","id":"s"}`
)

func object(version, kind, name, spec string) string {
	if strings.HasSuffix(kind, "Template") {
		spec = `"template":{"spec":{` + spec + `}}`
	}
	return fmt.Sprintf(`{"apiVersion":"infrastructure.cluster.x-k8s.io/%s","kind":%q,"metadata":{"name":%q},"spec":{%s}}`, version, kind, name, spec)
}

// wantRefusal checks that an error has the text, or that there is none if the text is empty.
func (u user) wantRefusal(what string, err error, refusal string) {
	u.Helper()
	if (err == nil) != (refusal == "") || (err != nil && !strings.Contains(err.Error(), refusal)) {
		u.Errorf("%s: got %v, want the refusal %q", what, err, refusal)
	}
}

func TestWhatTheAPIServerAcceptsAtCreation(t *testing.T) {
	t.Parallel()
	u := userOfShared(t, "create")
	for _, c := range []struct{ kind, spec, refusal string }{
		{"MaasMachine", `"image":"i","minCPU":0,"minMemory":0`, ""},
		{"MaasMachine", machineSpec + `,"tags":["a"],"resourcePool":"p","failureDomain":"z","systemID":"s","providerID":"maas://z/s","deployInMemory":true,"minDiskSize":5`, ""},
		{"MaasMachine", `"minCPU":1,"minMemory":1`, "spec.image: Required"},
		{"MaasMachine", `"image":"","minCPU":1,"minMemory":1`, "spec.image"},
		{"MaasMachine", `"image":"i","minMemory":1`, "spec.minCPU: Required"},
		{"MaasMachine", `"image":"i","minCPU":1,"minMemory":-1`, "spec.minMemory"},
		{"MaasMachine", machineSpec + `,"subnets":["192.0.2.0/24","2001:db8::/64"],"diskErase":"Quick"`, ""},
		{"MaasMachine", machineSpec + `,"subnets":["192.0.2.1"]`, "must be a CIDR"},
		{"MaasMachine", machineSpec + `,"diskErase":"Shred"`, "Unsupported value"},
		// Only the controller can compare the namespace with the object's own.
		{"MaasMachine", machineSpec + `,"credentialsRef":{"name":"a","namespace":"b"}`, ""},
		{"MaasMachine", machineSpec + `,"lxd":{"enabled":false,"vmConfig":{"diskSize":60}}`, ""},
		{"MaasMachine", machineSpec + `,"lxd":{"enabled":true,"vmConfig":{"diskSize":60}}`, "does not create LXD"},
		{"MaasMachine", machineSpec + `,"parent":"abc123"`, "LXD"},
		{"MaasMachineTemplate", machineSpec + `,"lxd":{"enabled":true}`, "does not create LXD"},
		{"MaasMachineTemplate", machineSpec + "," + claim, "unknown field"},
		{"MaasCluster", clusterSpec + `,"controlPlaneEndpoint":{"host":"","port":0},"failureDomains":["a"]`, ""},
		{"MaasCluster", ``, "spec.dnsDomain: Required"},
		{"MaasCluster", `"dnsDomain":""`, "spec.dnsDomain"},
		{"MaasCluster", clusterSpec + `,"controlPlaneEndpoint":{"host":"h","port":70000}`, "port"},
		{"MaasCluster", clusterSpec + `,"lxdConfig":{"enabled":true,"zone":"z"}`, "does not create LXD"},
		{"MaasClusterTemplate", clusterSpec, ""},
		{"MaasClusterTemplate", ``, ""},
		{"MaasMachineTemplate", ``, ""},
	} {
		for _, version := range []string{"v1beta1", "v1alpha4"} {
			manifest := object(version, c.kind, "x", c.spec)
			_, err := u.try(manifest, "kubectl create -n $NS --dry-run=server -f -")
			u.wantRefusal(manifest, err, c.refusal)
		}
	}
}

func TestWhatTheAPIServerAcceptsAsAChange(t *testing.T) {
	t.Parallel()
	u := userOfShared(t, "change")
	const bound = `,"providerID":"maas:///z/s",` + claim
	for i, c := range []struct{ kind, before, after, refusal string }{
		{"MaasMachine", machineSpec, machineSpec + `,"tags":["a"],"resourcePool":"p","diskErase":"Full"` + bound, ""},
		{"MaasMachine", machineSpec, `"image":"j","minCPU":1,"minMemory":1`, "image is immutable"},
		{"MaasMachine", machineSpec, `"image":"i","minCPU":2,"minMemory":1`, "minCPU is immutable"},
		{"MaasMachine", machineSpec, `"image":"i","minCPU":1,"minMemory":2`, "minMemory is immutable"},
		{"MaasMachine", machineSpec + bound, machineSpec, "keeps its providerID"},
		{"MaasMachine", machineSpec + bound, machineSpec + `,"providerID":"maas:///z/t",` + claim, "keeps its providerID"},
		{"MaasMachine", machineSpec + bound, machineSpec + bound + `,"systemID":"s"`, ""},
		{"MaasMachine", machineSpec + bound + `,"systemID":"s"`, machineSpec + bound + `,"systemID":"t"`, "stays on its host"},
		{"MaasCluster", clusterSpec + "," + claim, clusterSpec, ""},
		{"MaasCluster", clusterSpec + "," + strings.Replace(claim, "}", `,"members":[{"kind":"k","name":"n"}]}`, 1), clusterSpec, "keeps its claim"},
		// A mistyped provider ID, which was never adopted, can be corrected.
		{"MaasMachine", machineSpec + `,"providerID":"maas:///z/s"`, machineSpec + `,"providerID":"maas:///z/t"`, ""},
		{"MaasCluster", clusterSpec, clusterSpec + `,"failureDomains":["a"]`, ""},
		{"MaasCluster", clusterSpec, `"dnsDomain":"other"`, "dnsDomain is immutable"},
		{"MaasMachineTemplate", machineSpec, machineSpec, ""},
		{"MaasMachineTemplate", machineSpec, `"image":"j","minCPU":1,"minMemory":1`, "is immutable"},
		{"MaasMachineTemplate", machineSpec, `"image":"i","minCPU":2,"minMemory":1`, "is immutable"},
		{"MaasMachineTemplate", machineSpec, `"image":"i","minCPU":1,"minMemory":2`, "is immutable"},
		{"MaasClusterTemplate", clusterSpec, `"dnsDomain":"other"`, "is immutable"},
	} {
		for _, version := range []string{"v1beta1", "v1alpha4"} {
			name := fmt.Sprint(version, "-", i)
			_, err := u.try(object(version, c.kind, name, c.before), "kubectl create -n $NS -f -")
			u.must(err)
			after := object(version, c.kind, name, c.after)
			_, err = u.try(after, "kubectl replace -n $NS -f -")
			u.wantRefusal(after, err, c.refusal)
		}
	}
}

func TestOnlyTheDryRunOfAClusterClassMayChangeATemplate(t *testing.T) {
	t.Parallel()
	u := userOfShared(t, "dry-run")
	u.apply(object("v1beta1", "MaasMachineTemplate", "t", machineSpec))
	const change, annotation = `"spec":{"template":{"spec":{"image":"j"}}}`, `"metadata":{"annotations":{"topology.cluster.x-k8s.io/dry-run":""}},`
	for _, c := range []struct{ dryRun, patch, refusal string }{
		{"server", annotation + change, ""}, {"server", change, "is immutable"}, {"none", annotation + change, "is immutable"},
	} {
		_, err := u.try("", fmt.Sprintf("kubectl patch -n $NS maasmachinetemplate t --type merge --dry-run=%s -p '{%s}'", c.dryRun, c.patch))
		u.wantRefusal(c.dryRun+" "+c.patch, err, c.refusal)
	}
}
