package v1beta1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RebootStage is how far a reboot has come. Each stage is a goal that a fresh read is compared with,
// so repeating one after a crash reboots nothing.
// +kubebuilder:validation:Enum=Requested;PoweringOff;Fenced;PoweringOn;Done
type RebootStage string

// The stages of a reboot.
const (
	// Machine Rebooting=True: A remediation has requested a reboot, and Nodeyard has not called the back end yet.
	RebootRequested RebootStage = "Requested"

	// Machine Rebooting=True: Nodeyard is powering the instance off.
	RebootPoweringOff RebootStage = "PoweringOff"

	// Machine Rebooting=True: The instance is confirmed to be off. It stays off until the Node's Pods and volume
	// attachments are gone, or the remediation's timeout ends.
	RebootFenced RebootStage = "Fenced"

	// Machine Rebooting=True: Nodeyard is powering the instance on.
	RebootPoweringOn RebootStage = "PoweringOn"
	RebootDone       RebootStage = "Done"
)

// Reboot is the record of a machine's latest reboot. A remediation asks for one here, and the
// machine's own controller carries it out, whatever becomes of the remediation.
type Reboot struct {
	// stage is the step that the reboot has reached.
	// +required
	Stage RebootStage `json:"stage"`

	// since is the time when the current stage began.
	// +required
	Since metav1.Time `json:"since"`

	// failingSince is the time when switching the instance's power first failed in the current stage. An outage of the
	// whole back end does not count as a failure.
	// +optional
	FailingSince *metav1.Time `json:"failingSince,omitempty"`

	// timeoutSeconds is the remediation's timeout, in seconds.
	// +optional
	// +kubebuilder:validation:Minimum=0
	TimeoutSeconds int32 `json:"timeoutSeconds,omitempty"`

	// fencing is true if the reboot includes the stage `Fenced`.
	// +optional
	Fencing bool `json:"fencing,omitempty"`

	// asked is true if the reboot was requested with the Machine's `cluster.x-k8s.io/remediate-machine` annotation.
	// Such a reboot starts no cooldown.
	// +optional
	Asked bool `json:"asked,omitempty"`

	// attempts is the number of reboots since the machine was last healthy.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Attempts int32 `json:"attempts,omitempty"`

	// poweredOff is the time when a reboot last confirmed that the power was off. The cooldown starts then.
	// +optional
	PoweredOff *metav1.Time `json:"poweredOff,omitempty"`

	// failure explains why Nodeyard gave up switching the power.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Failure string `json:"failure,omitempty"`
}

// UnderWay reports whether there is a reboot that is not done.
func (r *Reboot) UnderWay() bool { return r != nil && r.Stage != RebootDone }

// Deadline is when the timeout ends in the present stage.
func (r *Reboot) Deadline() time.Time {
	return r.Since.Add(time.Duration(r.TimeoutSeconds) * time.Second)
}

// The condition of a machine that is being rebooted, and its reason beside the stages.
const (
	// Machine: `Rebooting` exists only while a [remediation](docs/guides/remediation.md) reboots the machine. Its
	// reason is the stage that the reboot has reached.
	RebootingCondition = "Rebooting"

	// Machine Rebooting=False: The last attempt to switch this instance's power failed. An outage of the whole back
	// end does not cause this reason.
	// Do: Fix the cause in the message. Otherwise the Machine is replaced after the remediation's timeout.
	RebootFailingReason = "RebootFailing"
)
