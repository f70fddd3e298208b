package pool

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
)

// Problem is something that a pool waits for. Its message is shown to users, so it names the cause
// and the remedy, holds no secret, and stays the same while the cause does.
type Problem struct { //nolint:errname // Plans hold it as a value, and a wait is no error.
	// Reason is that of a condition.
	Reason  string
	Message string
}

func (p *Problem) Error() string { return p.Message }

// Problemf makes a Problem.
func Problemf(reason, format string, args ...any) *Problem {
	return &Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// AsProblem gives any other error the reason.
func AsProblem(err error, reason string) *Problem {
	if problem, ok := errors.AsType[*Problem](err); ok {
		reason = problem.Reason
	}
	return &Problem{Reason: reason, Message: err.Error()}
}

// Join makes one Problem of several, with the reason of the first. It returns nil for none.
func Join(problems []*Problem) *Problem {
	if len(problems) == 0 {
		return nil
	}
	messages := make([]string, len(problems))
	for i, problem := range problems {
		messages[i] = problem.Message
	}
	return &Problem{Reason: problems[0].Reason, Message: strings.Join(messages, "\n")}
}

// IsTrouble is false for the reasons of Ready that time alone is expected to mend.
func IsTrouble(reason string) bool {
	return !slices.Contains([]string{
		poolv1.ReadyReason, poolv1.MachinesNotReadyReason, poolv1.DeletingReason, poolv1.ConnectingReason,
		poolv1.WaitingForCloudReason, poolv1.WaitingForDeletionReason, poolv1.WaitingForNewZoneReason,
	}, reason)
}
