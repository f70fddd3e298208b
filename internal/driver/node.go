package driver

import (
	"context"
	"time"
)

// NodeIdentity is all that a kubelet needs to be one Node of a cluster. It holds a secret.
type NodeIdentity struct {
	Server, ServerName string
	// CA, Certificate and Key are in PEM form.
	CA, Certificate, Key []byte
	Expires              time.Time
}

// NodeSight is what the workload cluster shows of a machine's Node.
type NodeSight struct {
	// Known is false if the cluster could not be asked.
	Known bool
	// Registered is zero if there is no Node.
	Registered time.Time
	Ready      bool
}

// PowerKeeper is the ability of a back end that keeps nothing running by itself. It is the one
// exception to the rule that a finished machine is not powered again.
type PowerKeeper[S any] interface {
	// PowerDue says for how long an instance can stay as it is, and zero if it cannot. It calls nobody.
	PowerDue(machine Machine[S], instance Instance) time.Duration
	// KeepPower reads afresh and proposes one step toward the power state that the settings ask for now.
	KeepPower(ctx context.Context, machine Machine[S]) (Step, error)
}
