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
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

func (s *machineScope) addressNeeds(claim infrav1.MachineClaim) ([]driver.AddressNeed, error) {
	if s.Backend.AddressNeeds == nil {
		return nil, nil
	}
	return s.Backend.AddressNeeds(s.requestFor(claim))
}

// bringAddresses asks the IPAM pools. If the spec has come to ask for other addresses, the claim is of no use.
func (s *machineScope) bringAddresses(ctx context.Context) error {
	// A machine that is backing off, or waits for its turn, asks no pool either.
	if _, err := s.driver(); err != nil {
		return err
	}
	needs, err := s.addressNeeds(*s.claim())
	if err != nil {
		return err
	}
	if !slices.EqualFunc(needs, s.claim().Addresses, func(need driver.AddressNeed, held infrav1.ClaimedAddress) bool { return need.Slot == held.Slot }) {
		s.goal = driver.GoalRunning
		return s.learnError(driver.Step{}, driver.Errorf(driver.NotOurs, "the claim is for other addresses"))
	}
	awaited, err := s.reconciler.Addresses.AskPools(ctx, s.Scope, needs)
	if s.seen.HasAddresses = awaited == "" && err == nil; awaited != "" {
		s.seen.Obstacle = lifecycle.Status{Phase: infrav1.MachinePending, Reason: infrav1.WaitingForAddressReason, Message: awaited}
	}
	return err
}

// connectTime is ample for the first connection to a workload cluster that is up.
const connectTime = time.Minute

// nodeAddresses returns what the cluster's Nodes report, if it can be asked. After an old backup is
// restored, only they know of the machines that came later.
func (s *machineScope) nodeAddresses(ctx context.Context, needs []driver.AddressNeed) ([]string, error) {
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
