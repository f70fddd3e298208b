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
	// RebootRequested has led to no call yet.
	RebootRequested   RebootStage = "Requested"
	RebootPoweringOff RebootStage = "PoweringOff"
	// RebootFenced is confirmed off, and is kept so until the remediation lets go or the time-out ends.
	RebootFenced     RebootStage = "Fenced"
	RebootPoweringOn RebootStage = "PoweringOn"
	RebootDone       RebootStage = "Done"
)

// Reboot is the record of a machine's latest reboot. A remediation asks for one here, and the
// machine's own controller carries it out, whatever becomes of the remediation.
type Reboot struct {
	// stage is how far it has come.
	// +required
	Stage RebootStage `json:"stage"`

	// since is when that stage began.
	// +required
	Since metav1.Time `json:"since"`

	// failingSince is when the instance first failed to follow in that stage. An outage of the back end does not count.
	// +optional
	FailingSince *metav1.Time `json:"failingSince,omitempty"`

	// timeoutSeconds is the remediation's time-out.
	// +optional
	// +kubebuilder:validation:Minimum=0
	TimeoutSeconds int32 `json:"timeoutSeconds,omitempty"`

	// fencing is true if the reboot goes through the stage Fenced.
	// +optional
	Fencing bool `json:"fencing,omitempty"`

	// asked is true if the Machine's remediate-machine annotation asked for it. It then starts no cool-down.
	// +optional
	Asked bool `json:"asked,omitempty"`

	// attempts counts the reboots since the machine was last healthy.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Attempts int32 `json:"attempts,omitempty"`

	// poweredOff is when a reboot last had the power confirmed off. The cool-down counts from here.
	// +optional
	PoweredOff *metav1.Time `json:"poweredOff,omitempty"`

	// failure is why switching the power was given up.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Failure string `json:"failure,omitempty"`
}

// UnderWay reports whether there is a reboot that is not done.
func (r *Reboot) UnderWay() bool { return r != nil && r.Stage != RebootDone }

// Deadline is when the time-out ends in the present stage.
func (r *Reboot) Deadline() time.Time {
	return r.Since.Add(time.Duration(r.TimeoutSeconds) * time.Second)
}

// RebootingCondition exists on a machine only while a reboot is under way. It is true, with the stage
// as its reason, unless the instance does not follow.
const RebootingCondition = "Rebooting"

// RebootFailingReason is why Rebooting is false: the last try at this instance failed. An outage of the
// whole back end does not count.
const RebootFailingReason = "RebootFailing"
