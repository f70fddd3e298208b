package sandbox_test

import (
	"fmt"
	"net/url"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// ipam is an IPAM provider whose every step the test decides. Like a real one, it holds a claim with
// a finalizer until it has taken the address back.
type ipam struct {
	user
	// given has the addresses by the name of the machine that owns the claim.
	given map[string][]string
	count int
}

const ipamFinalizer = "ipam.test/release"

func (p *ipam) claims() []ipamv1.IPAddressClaim {
	p.Helper()
	var list ipamv1.IPAddressClaimList
	p.must(p.kube.List(p.Context(), &list, client.InNamespace(p.namespace)))
	return list.Items
}

func (p *ipam) answer(claim ipamv1.IPAddressClaim) {
	p.Helper()
	p.count++
	address := &ipamv1.IPAddress{ObjectMeta: metav1.ObjectMeta{Namespace: claim.Namespace, Name: fmt.Sprint("address-", p.count)}}
	address.Spec = ipamv1.IPAddressSpec{
		ClaimRef: ipamv1.IPAddressClaimReference{Name: claim.Name}, PoolRef: claim.Spec.PoolRef,
		Address: fmt.Sprint("198.18.100.", 10+p.count), Prefix: new(int32(24)), Gateway: "198.18.100.1",
	}
	if claim.Spec.PoolRef.Name == "six" {
		address.Spec.Address, address.Spec.Prefix, address.Spec.Gateway = fmt.Sprint("2001:db8:100::", 10+p.count), new(int32(64)), ""
	}
	owner := metav1.GetControllerOf(&claim).Name
	p.given[owner] = append(p.given[owner], address.Spec.Address)

	before := claim.DeepCopy()
	controllerutil.AddFinalizer(&claim, ipamFinalizer)
	p.must(p.kube.Patch(p.Context(), &claim, client.MergeFrom(before)))
	p.must(p.kube.Create(p.Context(), address))
	before = claim.DeepCopy()
	claim.Status.AddressRef.Name = address.Name
	p.must(p.kube.Status().Patch(p.Context(), &claim, client.MergeFrom(before)))
}

// release takes back the addresses of deleted claims, and returns how many claims are left.
func (p *ipam) release(marks map[string]string) int {
	p.Helper()
	claims := p.claims()
	for _, claim := range claims {
		if claim.DeletionTimestamp.IsZero() || !controllerutil.RemoveFinalizer(&claim, ipamFinalizer) {
			continue
		}
		if states := p.held(marks[metav1.GetControllerOf(&claim).Name]); slices.ContainsFunc(states, func(state string) bool { return state != "ISO" }) {
			p.Errorf("%s was deleted while its VM was %v", claim.Name, states)
		}
		p.must(client.IgnoreNotFound(p.kube.Delete(p.Context(), &ipamv1.IPAddress{ObjectMeta: metav1.ObjectMeta{Namespace: claim.Namespace, Name: claim.Status.AddressRef.Name}})))
		// After a conflict the next call tries again.
		_ = p.kube.Update(p.Context(), &claim)
	}
	return len(claims)
}

func TestAddressesFromAnIPAMProviderOutliveTheirVMs(t *testing.T) {
	t.Parallel()
	u := userOfShared(t, "ipam")
	u.must(ipamv1.AddToScheme(u.kube.Scheme()))
	provider := &ipam{user: u, given: map[string][]string{}}
	u.apply(smallProxmox("c", 3, "", withDevices(`{"ipPoolRef":[{"kind":"TestPool","name":"four"},{"kind":"TestPool","name":"six"}]}`)))

	marks := map[string]string{}
	waiting := u.awaitProxmoxMachines(3, infrav1.WaitingForAddressReason)
	for _, machine := range waiting {
		marks[machine.Name] = machine.Spec.Claim.Mark
	}
	// By name, they are in the order of the machines and of each one's pools.
	claims := provider.claims()
	if len(claims) != 6 {
		t.Fatalf("there are %d IPAddressClaims, want 6", len(claims))
	}
	// The last machine gets both answers, backwards, while the others have only their second.
	for _, i := range []int{5, 1, 3, 4} {
		provider.answer(claims[i])
	}
	u.awaitCondition(&infrav1.ProxmoxMachine{}, waiting[2].Name, infrav1.ReadyCondition, infrav1.ReadyReason)
	for _, machine := range waiting[:2] {
		u.wantText(u.awaitCondition(&machine, machine.Name, infrav1.ReadyCondition, infrav1.WaitingForAddressReason), "TestPool four")
		if states := u.held(marks[machine.Name]); len(states) > 0 {
			t.Errorf("%s lacks an address, and already has %v", machine.Name, states)
		}
	}
	provider.answer(claims[2])
	provider.answer(claims[0])
	machines := u.awaitProxmoxMachines(3, infrav1.ReadyReason)
	for _, machine := range machines {
		u.wantAddresses(machine, provider.given[machine.Name]...)
	}

	// A VM that cannot be destroyed shows the order of deletion without a race.
	u.configure(machines[0], url.Values{"protection": {"1"}})
	u.sh("kubectl delete -n $NS cluster c --wait=false")
	u.wantText(u.awaitCondition(&infrav1.ProxmoxMachine{}, machines[0].Name, infrav1.ReadyCondition, infrav1.DeletionBlockedReason), "protect")
	u.await("the other machines' claims to go", func() bool { return provider.release(marks) <= 2 })
	if left := provider.claims(); len(left) != 2 || slices.ContainsFunc(left, func(c ipamv1.IPAddressClaim) bool { return !c.DeletionTimestamp.IsZero() }) {
		t.Errorf("want the protected VM's two claims untouched, got %+v", left)
	}
	u.configure(machines[0], url.Values{"protection": {"0"}})
	u.await("the last claims to go", func() bool { return provider.release(marks) == 0 })
	u.deleteAll()
}
