package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// MoveStage is how far a move has come.
// +kubebuilder:validation:Enum=Requested;Migrating;Done;Failed;Dropped
type MoveStage string

// The stages of a move. The last three end it.
const (
	// Machine Moving=True: A move has been requested, and Nodeyard has not called the back end yet.
	MoveRequested MoveStage = "Requested"

	// Machine Moving=True: The back end is migrating the VM. The machine stays Ready meanwhile.
	MoveMigrating MoveStage = "Migrating"

	MoveDone    MoveStage = "Done"
	MoveFailed  MoveStage = "Failed"
	MoveDropped MoveStage = "Dropped"
)

// The condition of a machine that is being moved.
const (
	// Machine: `Moving` exists only while Nodeyard moves the machine's VM to another host. Its reason is the stage
	// that the move has reached.
	MovingCondition = "Moving"
)

// Move is the record of a machine's latest move to another host. The host controller asks for one here, and the
// machine's own controller carries it out. One request starts at most one migration.
type Move struct {
	// stage is the step that the move has reached. `Done` means that the VM is on the target, `Failed` that it could
	// not be migrated, and `Dropped` that the request was withdrawn or has become outdated.
	// +required
	Stage MoveStage `json:"stage"`

	// since is the time when the current stage began. A request that has not started after 10 minutes is dropped.
	// +required
	Since metav1.Time `json:"since"`

	// from is the host that the VM is to leave. The request is dropped if the VM is on any other.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	From string `json:"from"`

	// to is the host that the VM is to move to.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	To string `json:"to"`

	// reason says why the move was requested.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Reason string `json:"reason,omitempty"`

	// message says why the move failed or was dropped.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message,omitempty"`

	// failures lists the latest moves that failed, oldest first. A move that succeeds clears the list.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	Failures []FailedMove `json:"failures,omitempty"`
}

// FailedMove is one move that did not bring the VM to its target.
type FailedMove struct {
	// to is the host that the VM was to move to.
	// +required
	// +kubebuilder:validation:MaxLength=253
	To string `json:"to"`

	// time is when the move ended.
	// +required
	Time metav1.Time `json:"time"`

	// message is the back end's explanation of the failure.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message,omitempty"`
}

// UnderWay reports whether there is a move that has not ended.
func (m *Move) UnderWay() bool {
	return m != nil && (m.Stage == MoveRequested || m.Stage == MoveMigrating)
}

// Target is empty unless the move is under way.
func (m *Move) Target() string {
	if !m.UnderWay() {
		return ""
	}
	return m.To
}
