package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver/account"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// report derives the whole status. It is the only place that touches it.
func (s *clusterScope) report(ctx context.Context, err error) {
	status := s.infra.SharedStatus()
	s.ReportBackend(err)
	if s.domains != nil {
		status.FailureDomains = nil
		for _, name := range *s.domains {
			status.FailureDomains = append(status.FailureDomains, clusterv1.FailureDomain{Name: name, ControlPlane: new(true)})
		}
		// Not sooner: Cluster API would take the failure domains for none, and not spread machines.
		status.Initialization.Provisioned = new(true)
	}
	s.reportEndpoint(err)
	if reserved := kinds.EndpointInstance(s.infra); reserved != nil {
		s.SetCondition(infrav1.EndpointHighlyAvailableCondition, false, infrav1.SingleMachineEndpointReason, singleMachineWarning(reserved))
	} else {
		conditions.Delete(s.infra, infrav1.EndpointHighlyAvailableCondition)
	}
	s.reportSpread()
	s.reportReady(err)
	if !s.Deleting() {
		s.reportAPIServer(ctx)
	}
}

func (s *clusterScope) reportEndpoint(err error) {
	const condition = infrav1.EndpointReadyCondition
	switch {
	case s.synced != nil && s.synced.external:
		s.infra.SharedStatus().Attached = nil
		s.SetCondition(condition, true, infrav1.ExternalEndpointReason, cmp.Or(s.host(), "The endpoint")+" is managed by you, not by Nodeyard")
	case s.synced != nil:
		s.infra.SharedStatus().Attached = s.synced.attached
		s.SetCondition(condition, true, infrav1.ReadyReason, s.synced.unstable)
	case err == nil, aboutDomains(err):
	case s.Reason(err) == infrav1.MisconfiguredReason:
		s.SetCondition(condition, false, infrav1.EndpointFailedReason, err.Error())
	case conditions.IsTrue(s.infra, condition), errors.Is(err, account.ErrNotYet) && conditions.Has(s.infra, condition):
	default:
		s.SetCondition(condition, false, infrav1.WaitingForEndpointReason, err.Error())
	}
}

// provisioned is true if the endpoint is known to have been in place before. It is only for reports.
func (s *clusterScope) provisioned() bool {
	return ptr.Deref(s.infra.SharedStatus().Initialization.Provisioned, false) || s.handedOver()
}

func aboutDomains(err error) bool {
	_, is := errors.AsType[*domainsError](err)
	return is
}

func (s *clusterScope) reportReady(err error) {
	const condition = infrav1.ReadyCondition
	waiting := err == nil || errors.Is(err, account.ErrNotYet) || s.Reason(err) == infrav1.WaitingForCallToSettleReason

	switch {
	case s.Deleting() && !waiting:
		s.SetCondition(condition, false, infrav1.DeletionBlockedReason, err.Error()+lifecycle.AbandonRemedy)
	case s.Deleting() && err != nil:
		s.SetCondition(condition, false, infrav1.DeletingReason, err.Error())
	case s.Deleting() && len(s.keptHosts) > 0:
		s.SetCondition(condition, false, infrav1.DeletingReason, "This object stays until these KeptHosts are released: "+strings.Join(s.keptHosts, ", "))
	case s.Deleting() && len(s.dependents) > 0:
		s.SetCondition(condition, false, infrav1.DeletingReason,
			"This object stays until these machines are deleted, because they need its credentials: "+strings.Join(s.dependents, ", "))
	case s.Deleting():
		s.SetCondition(condition, false, infrav1.DeletingReason, fmt.Sprintf(
			"The endpoint stays until these control-plane machines are deleted, which happens when you delete their Cluster: %s", strings.Join(s.waitingFor, ", ")))
	case err == nil:
		s.SetCondition(condition, true, infrav1.ReadyReason, "")
	case errors.Is(err, account.ErrNotYet) && conditions.Has(s.infra, condition):
	case s.provisioned() && s.Reason(err) != infrav1.MisconfiguredReason:
		// What is in place stays in place during an outage. BackendAvailable tells of that.
		if !conditions.Has(s.infra, condition) {
			s.SetCondition(condition, true, infrav1.ReadyReason, "")
		}
	case !aboutDomains(err) && s.Reason(err) == infrav1.MisconfiguredReason:
		s.SetCondition(condition, false, infrav1.EndpointFailedReason, err.Error())
	default:
		s.SetCondition(condition, false, s.Reason(err), err.Error())
	}
}

func (s *clusterScope) reportAPIServer(ctx context.Context) {
	const condition = infrav1.APIServerAvailableCondition
	endpoint := infrav1.APIEndpoint(s.Cluster.Spec.ControlPlaneEndpoint)
	if !s.Cluster.Spec.ControlPlaneEndpoint.IsValid() {
		s.SetCondition(condition, false, infrav1.APIServerNotReadyReason, "The Cluster has no endpoint yet")
		return
	}
	if err := s.reconciler.Probe(ctx, client.ObjectKeyFromObject(s.Cluster), endpoint); err != nil {
		s.SetCondition(condition, false, infrav1.APIServerNotReadyReason, err.Error())
		const busyIntervals = 3
		s.RequeueWithin(busyIntervals * s.Accounts.Options().BusyInterval)
		return
	}
	s.SetCondition(condition, true, infrav1.AvailableReason, "")
}
