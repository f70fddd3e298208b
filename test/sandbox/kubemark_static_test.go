package sandbox_test

import (
	"fmt"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

func kubemarkStaticMachines(u user) {
	kubectl := u.workload(kubemarkCluster)
	for _, c := range []struct{ annotated, metadata, stated, providerID, address string }{
		{"machine", `metadata: {`, "other://one", "other://one", "198.18.200.1"},
		{"kubemarkmachine", `"metadata":{`, "", "kubemark://for-kubemarkmachine", "198.18.200.2"},
	} {
		name, node := "static-"+c.annotated, "for-"+c.annotated
		// The annotation must be there from the start, or the machine gets a hollow node.
		annotations := fmt.Sprintf(`"annotations":{%q:%q},`, infrav1.StaticMachineAnnotation, node)
		u.apply(strings.Replace(hollowMachine(name, ""), c.metadata, c.metadata+annotations, 1))
		u.hollowWantNothingMade(u.hollowAwait(name, infrav1.MisconfiguredReason), node, "does not exist")

		_, err := u.try(fmt.Sprintf(`{"apiVersion":"v1","kind":"Node","metadata":{"name":%q},"spec":{"providerID":%q},
			"status":{"addresses":[{"type":"InternalIP","address":%q}]}}`, node, c.stated, c.address), kubectl+" create -f -")
		u.must(err)
		owner, machine := u.hollowAwaitLink(name, node), u.hollowAwait(name, infrav1.ReadyReason)
		if owner.Spec.ProviderID != c.providerID || u.nodes(kubectl)[node].Spec.ProviderID != c.providerID || !hollowHasAddress(machine.Status.Addresses, c.address) {
			u.Errorf("%s has %s and %v, want %s and %s", name, owner.Spec.ProviderID, machine.Status.Addresses, c.providerID, c.address)
		}
		if made := u.hollowParts(name); len(made) > 0 || machine.Spec.Claim != nil {
			u.Errorf("%s has the claim %+v, and %v", name, machine.Spec.Claim, made)
		}

		u.sh("kubectl delete -n $NS machine %s --timeout %s", name, patience)
		if _, left := u.nodes(kubectl)[node]; left {
			u.Errorf("the manual warns that Cluster API deletes Node %s, and it is left", node)
		}
	}
}
