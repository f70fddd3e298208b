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
	"github.com/nodeyard/nodeyard/internal/controller/scope"
	"github.com/nodeyard/nodeyard/internal/driver/account"
)

// report derives the whole status. It is the only place that touches it.
func (p *pass[C]) report(ctx context.Context, err error) {
	status := p.infra.SharedStatus()
	p.ReportBackend(err)
	if p.domains != nil {
		status.FailureDomains = nil
		for _, name := range *p.domains {
			status.FailureDomains = append(status.FailureDomains, clusterv1.FailureDomain{Name: name, ControlPlane: new(true)})
		}
		// Not sooner: Cluster API would take the failure domains for none, and not spread machines.
		status.Initialization.Provisioned = new(true)
	}
	p.reportEndpoint(err)
	if loan := kinds.Loan(p.infra); loan != nil {
		p.SetCondition(infrav1.EndpointHighlyAvailableCondition, false, infrav1.SingleMachineEndpointReason, loanWarning(loan))
	} else {
		conditions.Delete(p.infra, infrav1.EndpointHighlyAvailableCondition)
	}
	p.reportReady(err)
	if !p.Deleting() {
		p.reportAPIServer(ctx)
	}
}

func (p *pass[C]) reportEndpoint(err error) {
	const condition = infrav1.EndpointReadyCondition
	switch {
	case p.synced != nil && p.synced.external:
		p.infra.SharedStatus().Attached = nil
		p.SetCondition(condition, true, infrav1.ExternalEndpointReason, cmp.Or(p.host(), "The endpoint")+" is yours to provide")
	case p.synced != nil:
		p.infra.SharedStatus().Attached = p.synced.attached
		p.SetCondition(condition, true, infrav1.ReadyReason, p.synced.unstable)
	case err == nil, aboutDomains(err):
	case p.Reason(err) == infrav1.MisconfiguredReason:
		p.SetCondition(condition, false, infrav1.EndpointFailedReason, err.Error())
	case conditions.IsTrue(p.infra, condition), errors.Is(err, account.ErrNotYet) && conditions.Has(p.infra, condition):
	default:
		p.SetCondition(condition, false, infrav1.WaitingForEndpointReason, err.Error())
	}
}

// provisioned is true if the endpoint is known to have been in place before. It is only for reports.
func (p *pass[C]) provisioned() bool {
	return ptr.Deref(p.infra.SharedStatus().Initialization.Provisioned, false) || p.handedOver()
}

func aboutDomains(err error) bool {
	_, is := errors.AsType[*domainsError](err)
	return is
}

func (p *pass[C]) reportReady(err error) {
	const condition = infrav1.ReadyCondition
	waiting := err == nil || errors.Is(err, account.ErrNotYet) || p.Reason(err) == infrav1.WaitingForCallToSettleReason

	switch {
	case p.Deleting() && !waiting:
		p.SetCondition(condition, false, infrav1.DeletionBlockedReason, err.Error()+scope.AbandonRemedy)
	case p.Deleting() && err != nil:
		p.SetCondition(condition, false, infrav1.DeletingReason, err.Error())
	case p.Deleting():
		p.SetCondition(condition, false, infrav1.DeletingReason, fmt.Sprintf(
			"The endpoint stays until these control-plane machines are deleted, as they are with their Cluster: %s", strings.Join(p.waitingFor, ", ")))
	case err == nil:
		p.SetCondition(condition, true, infrav1.ReadyReason, "")
	case errors.Is(err, account.ErrNotYet) && conditions.Has(p.infra, condition):
	case p.provisioned() && p.Reason(err) != infrav1.MisconfiguredReason:
		// What is in place stays in place during an outage. BackendAvailable tells of that.
		if !conditions.Has(p.infra, condition) {
			p.SetCondition(condition, true, infrav1.ReadyReason, "")
		}
	case !aboutDomains(err) && p.Reason(err) == infrav1.MisconfiguredReason:
		p.SetCondition(condition, false, infrav1.EndpointFailedReason, err.Error())
	default:
		p.SetCondition(condition, false, p.Reason(err), err.Error())
	}
}

func (p *pass[C]) reportAPIServer(ctx context.Context) {
	const condition = infrav1.APIServerAvailableCondition
	endpoint := infrav1.APIEndpoint(p.Cluster.Spec.ControlPlaneEndpoint)
	if !p.Cluster.Spec.ControlPlaneEndpoint.IsValid() {
		p.SetCondition(condition, false, infrav1.APIServerNotReadyReason, "The Cluster has no endpoint yet")
		return
	}
	if err := p.reconciler.Probe(ctx, client.ObjectKeyFromObject(p.Cluster), endpoint); err != nil {
		p.SetCondition(condition, false, infrav1.APIServerNotReadyReason, err.Error())
		const busyIntervals = 3
		p.RequeueWithin(busyIntervals * p.Accounts.Options().BusyInterval)
		return
	}
	p.SetCondition(condition, true, infrav1.AvailableReason, "")
}
