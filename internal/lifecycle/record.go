package lifecycle

import infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"

// Record is what is stored about a machine. It comes from specs and metadata, and never from the
// machine's own status (rule 9).
type Record struct {
	// Paused is true if the machine or its Cluster is.
	Paused bool
	// Deleting is false while the deletion is Pinned.
	Deleting bool
	// Abandoned is true if the user has asked for the deletion to end without the back end.
	Abandoned bool
	// Pinned is true if a deletion is held up because the machine's address is the control-plane endpoint.
	Pinned bool
	// SlowRelease is true if a deletion has taken long, and a successor may be waiting for it to end.
	SlowRelease bool
	// AwaitsCluster is true until the Cluster's infrastructure is provisioned.
	AwaitsCluster bool
	// AwaitsBootstrapData is true until the Machine names its bootstrap data.
	AwaitsBootstrapData bool
	// KeptRunning is true if nothing but Nodeyard keeps the instance running.
	KeptRunning bool
	// Migrates is true if the back end's instances move between hosts.
	Migrates bool
	// MaxAttempts is how many instances the machine may try.
	MaxAttempts int

	// RecordOf takes the rest from the claim.

	// Claimed is true if the claim names an instance.
	Claimed bool
	// Taken is true from the first try to take the instance until it is proven not to be ours.
	Taken bool
	// InFlight is true while a recorded call is not known to be over.
	InFlight bool
	// UploadInFlight is true while an upload that was sent again could still arrive.
	UploadInFlight bool
	// HasBootstrapMedium is true while bootstrap data may be stored apart from the instance.
	HasBootstrapMedium bool
	// Failed is true while the instance is released so that another can be tried, unless it is Final.
	Failed, Final bool
	// Attempts counts the instances that failed and were given up.
	Attempts int
	// Adopting is true for a machine that came with a provider ID, until its instance bears its mark.
	Adopting bool
	// Provisioned is true once the machine is bound to its instance for good.
	Provisioned bool
	// Host is where the instance was last known to be.
	Host   string
	Reboot Reboot
	Move   Move
}

func (r Record) inService() bool { return !r.Adopting && !r.Deleting && r.Provisioned }

// RecordOf returns what a machine's provider ID and its own claim say. The claim may be nil.
func RecordOf(claim *infrav1.MachineClaim, providerID string) Record {
	if claim == nil {
		return Record{Adopting: providerID != ""}
	}
	r := Record{
		Claimed: claim.ID != "", Taken: claim.Taken,
		InFlight: claim.CallInFlight != nil, UploadInFlight: claim.UnansweredUpload != nil, HasBootstrapMedium: claim.BootstrapMedium != "",
		Failed: claim.Failure != "", Final: claim.Final, Attempts: len(claim.FailedAttempts), Host: claim.Host,
	}
	r.Provisioned = providerID != "" && r.Claimed && !claim.Adopting
	r.Adopting = providerID != "" && !r.Provisioned
	return r
}
