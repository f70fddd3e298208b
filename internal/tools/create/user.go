package create

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/tools/diagnostics"
)

// User is whoever runs the command.
type User interface {
	// Ask returns an answer that passes the question's check, or an error that names its flag.
	Ask(ctx context.Context, q Question) (string, error)
	Confirm(ctx context.Context, text string) (bool, error)
	// Step announces a phase.
	Step(text string)
	// Progress is a line within a phase.
	Progress(text string)
	// Say shows a paragraph. A line that starts with two spaces is a command, and stays whole.
	Say(text string)
	ShowFacts(facts []Fact)
	ShowFindings(findings diagnostics.List)
	// Follow shows a cluster's progress, and returns once all its machines are available.
	Follow(ctx context.Context, w Watch) error
}

// Question asks for the value of one flag. Any lines of its text before the last explain it.
type Question struct {
	Text, Flag string
	// Options, if there are any, are all the answers. A single one needs no asking.
	Options []Option
	Check   func(answer string) error
}

// Option is an answer, and what helps to choose it.
type Option struct{ Value, Note string }

// Fact is one line of the summary of a cluster.
type Fact struct{ Label, Value string }

// Watch says what to follow.
type Watch struct {
	Management client.Reader
	Cluster    client.ObjectKey
	// Images are ProxmoxImages in the cluster's namespace.
	Images []string
	// Initialized is called once the API server answers, until it succeeds. It returns what to tell the user.
	Initialized func(ctx context.Context) (string, error)
}
