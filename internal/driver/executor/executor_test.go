package executor_test

import (
	"context"
	"errors"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/executor"
)

func TestExecute(t *testing.T) {
	ours := driver.Instance{ID: "100", Mark: "ours"}
	stop, clone, upload := driver.Call{Name: "stop"}, driver.Call{Name: "clone", Takes: true}, driver.Call{Name: "upload", Uploads: true}
	failure := errors.New("it failed")
	// outcome names the call that is stored when the call is sent, and the one that is in flight afterwards.
	type outcome struct {
		sent, failed, unansweredUpload bool
		stored, inFlight               string
	}
	for name, c := range map[string]struct {
		call                       driver.Call
		instance                   driver.Instance
		mayTake                    bool
		inFlight, task             string
		saveErr, confirmErr, reply error
		want                       outcome
	}{
		"a call is stored before it is sent": {call: stop, instance: ours, want: outcome{sent: true, stored: "stop"}},
		"a repeatable call is not stored":    {call: driver.Call{Name: "set", Repeatable: true}, instance: ours, want: outcome{sent: true}},
		"another mark stops a call":          {call: stop, instance: driver.Instance{ID: "100", Mark: "theirs"}, want: outcome{failed: true}},
		"our mark on a copy stops a call":    {call: stop, instance: driver.Instance{ID: "101", Mark: "ours"}, want: outcome{failed: true}},
		"a take needs no mark":               {call: clone, mayTake: true, want: outcome{sent: true, stored: "clone"}},
		"a take needs permission":            {call: clone, want: outcome{failed: true}},
		"a failed save stops a call":         {call: stop, instance: ours, saveErr: failure, want: outcome{failed: true, inFlight: "stop"}},
		"an unconfirmed call is withdrawn":   {call: stop, instance: ours, confirmErr: failure, want: outcome{failed: true}},
		"an unknown outcome stays in flight": {call: stop, instance: ours, reply: failure, want: outcome{sent: true, failed: true, stored: "stop", inFlight: "stop"}},
		"a known failure ends a call": {
			call: stop, instance: ours, reply: driver.Errorf(driver.Transient, "busy"), want: outcome{sent: true, failed: true, stored: "stop"},
		},
		"a task stays in flight":         {call: stop, instance: ours, task: "42", want: outcome{sent: true, stored: "stop", inFlight: "stop"}},
		"a call in flight is not resent": {call: stop, instance: ours, inFlight: "stop", want: outcome{failed: true, inFlight: "stop"}},
		"an upload is resent, and its first try is remembered": {
			call: upload, instance: ours, inFlight: "upload", want: outcome{sent: true, stored: "upload", unansweredUpload: true},
		},
		"an upload waits for another call": {call: upload, instance: ours, inFlight: "stop", want: outcome{failed: true, inFlight: "stop"}},
	} {
		t.Run(name, func(t *testing.T) {
			claim := &infrav1.Claim{ID: "100", Mark: "ours"}
			if c.inFlight != "" {
				claim.CallInFlight = &infrav1.CallInFlight{Name: c.inFlight, Since: metav1.Now()}
			}
			var got outcome
			var saved string
			journal := executor.Journal{
				Claim: claim, SettleTime: time.Minute, MayTake: c.mayTake,
				Save:    func(context.Context) error { saved = claim.CallInFlight.Name; return c.saveErr },
				Confirm: func(context.Context) error { return c.confirmErr },
			}
			c.call.Do = func(context.Context) (driver.Step, error) {
				got.sent, got.stored = true, saved
				return driver.Step{Task: c.task}, c.reply
			}
			_, err := executor.Execute(t.Context(), journal, driver.Step{Instance: c.instance, Result: driver.Propose(&c.call)})
			got.failed, got.unansweredUpload, got.inFlight = err != nil, claim.UnansweredUpload != nil, driver.ClaimOf(*claim).InFlight.Name
			if got != c.want {
				t.Errorf("got %+v, want %+v (%v)", got, c.want, err)
			}
		})
	}
}
