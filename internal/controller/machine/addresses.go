package machine

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
)

func (s *machineScope[S]) addressNeeds(host string) ([]driver.AddressNeed, error) {
	if consumer, ok := s.Account.Connection().(driver.AddressConsumer[S]); ok {
		return consumer.AddressNeeds(s.settings(), host)
	}
	return nil, nil
}

// awaitAddresses returns the zero outcome once the claim has all its addresses. If the spec has
// come to ask for others, it gives the claim up.
func (s *machineScope[S]) awaitAddresses(ctx context.Context) (outcome, error) {
	claim := s.claim()
	if claim.Taken {
		return outcome{}, nil
	}
	needs, err := s.addressNeeds(claim.Host)
	if err != nil {
		return outcome{}, err
	}
	if !slices.EqualFunc(needs, claim.Addresses, func(need driver.AddressNeed, held infrav1.ClaimedAddress) bool { return need.Slot == held.Slot }) {
		return outcome{}, s.refused(ctx, driver.Errorf(driver.NotOurs, "the claim is for other addresses"))
	}
	awaited, err := s.reconciler.Addresses.AskPools(ctx, s.Scope, needs)
	if awaited == "" || err != nil {
		return outcome{}, err
	}
	return outcome{phase: infrav1.MachinePending, reason: infrav1.WaitingForAddressReason, message: awaited}, nil
}

// connectTime is ample for the first connection to a workload cluster that is up.
const connectTime = time.Minute

// nodeAddresses returns what the cluster's Nodes report, if it can be asked. After an old backup is
// restored, only they know of the machines that came later.
func (s *machineScope[S]) nodeAddresses(ctx context.Context, needs []driver.AddressNeed) ([]string, error) {
	if !slices.ContainsFunc(needs, func(need driver.AddressNeed) bool { return need.Range != nil }) {
		return nil, nil
	}
	var nodes corev1.NodeList
	workload, err := s.reconciler.Workloads.Client(ctx, client.ObjectKeyFromObject(s.Cluster))
	if err == nil {
		err = workload.List(ctx, &nodes, client.UnsafeDisableDeepCopy)
	}
	// A control-plane machine may be what the cluster is waiting for.
	if left := time.Until(s.machine.GetCreationTimestamp().Add(connectTime)); err != nil && left > 0 && !util.IsControlPlaneMachine(s.owner) {
		s.RequeueWithin(left)
		return nil, account.ErrNotYet
	}
	var addresses []string
	for i := range nodes.Items {
		for _, address := range nodes.Items[i].Status.Addresses {
			addresses = append(addresses, address.Address)
		}
	}
	return addresses, nil
}
