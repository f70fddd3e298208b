package lifecycle

import (
	"fmt"
	"slices"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// Status is a machine's phase, and the reason and message of its Ready condition.
type Status struct {
	Phase           infrav1.MachinePhase
	Reason, Message string
}

// Trouble is the error with which a reconcile ended. The zero value is none.
type Trouble struct {
	// Reason is the shared one for a condition.
	Reason, Message string
	// LostClaim is true if an instance bears the machine's name without its claim.
	LostClaim bool
}

// Words are what messages need to know, and no decision does.
type Words struct {
	Cluster, Machine, Server, ProviderID string
	// Failures is what the function of that name returns.
	Failures string
	// Pinned says why the deletion is, and how to end that.
	Pinned string
}

// The remedies that end several messages.
const (
	AbandonRemedy = ". To leave it as it is instead, annotate this object with " + infrav1.AbandonAnnotation + "=true"
	ReplaceRemedy = "delete the Machine, or let a MachineHealthCheck replace it"
)

// DetachingMessage tells of the reason Detaching.
const DetachingMessage = "Waiting to be removed from the control-plane endpoint; the infrastructure cluster's conditions show the cause of any delay"

// StatusOf says what the user sees after a reconcile whose last action is given. It is the only function
// that gets the previous status, and only keeps it where the reconcile has learnt nothing new. The zero
// result means to leave the status as it is.
func StatusOf(r Record, o Observation, last Action, trouble Trouble, previous Status, w Words) Status {
	var status Status
	switch {
	case r.Pinned:
		return Status{infrav1.MachineReleasing, infrav1.DeletionBlockedReason, w.Pinned}
	case r.Provisioned && !r.Deleting && o.NodeSynced:
		// That stands even if a chore has failed since.
		return health(r, o, w)
	case trouble != Trouble{}:
		status = explain(r, trouble, previous)
	default:
		status = waiting(r, o, last, previous, w)
	}
	if status == (Status{}) || r.Provisioned || r.Deleting {
		return status
	}
	if w.Failures != "" {
		status.Message = w.Failures + ". " + status.Message
	}
	// It counts as just started until the back end has news.
	started := Status{status.Phase, infrav1.ProvisioningStartedReason, status.Message}
	if status.Reason == infrav1.ProvisioningReason && o.Goal == driver.GoalRunning && (o.Started || previous == started) {
		return started
	}
	return status
}

// AfterOutage is what the user sees if the back end is available again, and the reconcile has learnt nothing
// else. It is zero unless the previous status tells of the outage.
func AfterOutage(previous Status) Status {
	switch previous.Reason {
	case infrav1.DeletionBlockedReason, infrav1.BackendUnreachableReason, infrav1.RateLimitedReason, infrav1.CredentialsInvalidReason:
		return Status{previous.Phase, infrav1.WaitingForBackendReason, "Waiting for a turn at the back end"}
	default:
		return Status{}
	}
}

func waiting(r Record, o Observation, last Action, previous Status, w Words) Status {
	switch last.Reason {
	case AwaitingCluster:
		return Status{infrav1.MachinePending, infrav1.WaitingForClusterInfrastructureReason,
			fmt.Sprintf("Waiting for the infrastructure of Cluster %s; its InfrastructureReady condition says why", w.Cluster)}
	case AwaitingBootstrapData:
		return Status{infrav1.MachinePending, infrav1.WaitingForBootstrapDataReason, "Waiting for the bootstrap data of Machine " + w.Machine}
	case Obstructed:
		return o.Obstacle
	case BackendWorking:
		return working(r, Describe(o.Instance))
	case Detaching:
		return working(r, DetachingMessage)
	case MayStillJoin:
		return working(r, Describe(o.Instance)+". It could still join the cluster, so Nodeyard tries no other instance until the back end shows it powered off")
	case FailedForGood:
		return Status{infrav1.MachineFailed, infrav1.ProvisioningFailedReason, "The instance could still start and join the cluster, so Nodeyard tries no other instance: " + ReplaceRemedy}
	case OutOfAttempts:
		return Status{infrav1.MachineFailed, infrav1.ProvisioningFailedReason, "No attempts are left: fix the cause, and delete the Machine to have it replaced"}
	case AdoptionRefused:
		return Status{infrav1.MachinePending, infrav1.AdoptionRefusedReason, NotAdopted(w.ProviderID, last.Detail)}
	case AwaitingProof:
		return awaitingProof(r, previous, w)
	default:
		return Status{}
	}
}

// NotAdopted tells of a refused adoption.
func NotAdopted(providerID, refusal string) string { return providerID + " is not adopted: " + refusal }

func working(r Record, message string) Status {
	switch {
	case r.Deleting:
		return Status{infrav1.MachineReleasing, infrav1.DeletingReason, message}
	case r.Failed:
		return Status{infrav1.MachineReleasing, infrav1.ProvisioningFailedReason, message}
	default:
		return Status{infrav1.MachineProvisioning, infrav1.ProvisioningReason, message}
	}
}

func awaitingProof(r Record, previous Status, w Words) Status {
	message := fmt.Sprintf("The workload cluster cannot be reached, and Nodeyard needs one of its Nodes as proof that %s belongs to this machine", w.ProviderID)
	switch {
	case r.Deleting:
		return Status{infrav1.MachineReleasing, infrav1.DeletionBlockedReason, message + AbandonRemedy}
	case previous.Reason == infrav1.ReadyReason: // A cluster that is being taken over keeps its machines Ready.
		return Status{}
	default:
		return Status{infrav1.MachinePending, infrav1.WaitingForAdoptionReason, message}
	}
}

func health(r Record, o Observation, w Words) Status {
	stopped := func(reason, message string) Status { return Status{infrav1.MachineStopped, reason, message} }
	switch instance := o.Instance; {
	case instance.Phase == driver.Absent:
		return Status{infrav1.MachineLost, infrav1.MachineNotFoundReason, fmt.Sprintf("%s no longer exists on %s: %s", instance.ID, w.Server, ReplaceRemedy)}
	case o.Lost():
		message := fmt.Sprintf("%s was released or taken by someone else: %s", instance.ID, ReplaceRemedy)
		// As after an old backup is restored.
		if !o.Ours && instance.Mark != "" && instance.ProviderID == w.ProviderID {
			message += ". Another of Nodeyard's machines has it now, under the same provider ID, so deleting the Machine leaves the Node alone"
		}
		return Status{infrav1.MachineLost, infrav1.MachineLostReason, message}
	case instance.Phase != driver.Running:
		return stopped(infrav1.MachineNotRunningReason, Describe(instance)+". Return it to service, "+ReplaceRemedy)
	case instance.Power != driver.PowerOff:
		return Status{Phase: infrav1.MachineRunning, Reason: infrav1.ReadyReason}
	case r.Reboot.UnderWay():
		return stopped(infrav1.MachinePoweredOffReason, Name(instance)+" is being rebooted")
	case r.KeptRunning:
		return stopped(infrav1.MachinePoweredOffReason, Name(instance)+" is stopped. Nodeyard is about to start it again, unless the machine's settings keep it stopped")
	default:
		return stopped(infrav1.MachinePoweredOffReason, fmt.Sprintf("%s is powered off: power it on, %s", Name(instance), ReplaceRemedy))
	}
}

var provisionedPhases = []infrav1.MachinePhase{infrav1.MachineRunning, infrav1.MachineStopped, infrav1.MachineLost}

func explain(r Record, trouble Trouble, previous Status) Status {
	status := Status{infrav1.MachinePending, trouble.Reason, trouble.Message}
	brief := trouble.Reason == infrav1.WaitingForBackendReason
	switch {
	case r.Deleting:
		return explainDeletion(trouble, previous)
	case r.Provisioned && previous.Reason != "" && slices.Contains(provisionedPhases, previous.Phase): // 11
		return Status{}
	case r.Provisioned:
		return Status{Phase: infrav1.MachineRunning, Reason: infrav1.ReadyReason}
	case r.Adopting && trouble.Reason != infrav1.MisconfiguredReason && previous.Reason == infrav1.ReadyReason:
		return Status{}
	case brief && !slices.Contains([]string{"", infrav1.WaitingForBootstrapDataReason, infrav1.WaitingForClusterInfrastructureReason}, previous.Reason):
		return Status{}
	case trouble.LostClaim:
		status.Reason = infrav1.ClaimLostReason
	case r.Claimed:
		status.Phase = working(r, "").Phase
	case trouble.Reason == infrav1.NoCapacityReason && r.Attempts > 0:
		// The failures, not the size of the site, are what the user must look at.
		status.Reason = infrav1.ProvisioningFailedReason
	}
	return status
}

func explainDeletion(trouble Trouble, previous Status) Status {
	switch brief := trouble.Reason == infrav1.WaitingForBackendReason; {
	case brief && (previous.Phase == infrav1.MachineReleasing || previous.Reason == infrav1.ClaimLostReason):
		return Status{}
	case brief, trouble.Reason == infrav1.WaitingForCallToSettleReason:
		return Status{infrav1.MachineReleasing, trouble.Reason, trouble.Message}
	default:
		return Status{infrav1.MachineReleasing, infrav1.DeletionBlockedReason, trouble.Message + AbandonRemedy}
	}
}

// Failures tells of the instances that failed, so that the back end's reasons stay in sight. The claim may be nil.
func Failures(claim *infrav1.MachineClaim) string {
	if claim == nil {
		return ""
	}
	var lines []string
	for _, attempt := range slices.Concat(claim.FailedAttempts, []infrav1.FailedAttempt{{ID: claim.ID, Reason: claim.Failure}}) {
		if attempt.Reason != "" {
			lines = append(lines, fmt.Sprintf("%s failed: %s", attempt.ID, strings.TrimSuffix(attempt.Reason, ".")))
		}
	}
	return strings.Join(lines, ". ")
}
