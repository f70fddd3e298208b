package maas

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// outages are MAAS's refusals that another host would get too.
var outages = []struct {
	says   *regexp.Regexp
	remedy string
}{
	{regexp.MustCompile(`Unable to connect to (any )?rack controller|Error determining BMC task queue`), "connect a rack controller that can reach the host's BMC"},
	// From 3.5, "is unavailable for ARCH" is about one host's architecture.
	{regexp.MustCompile(`operating system .* is unavailable\.`), "check that a rack controller is connected, and that every rack controller has synced the image"},
	{regexp.MustCompile(`No more IPs available|address exhaustion|required AUTO IP|IP address checks failed`), "free an address in the host's subnets"},
}

// judgeFailure tells a deployment that failed for lack of a rack controller from one that the host failed.
func (d *Driver) judgeFailure(ctx context.Context, m machine, r reading) (driver.Step, error) {
	step := r.step(m.Claim)
	past, err := d.history(ctx, r.SystemID)
	if err != nil {
		return step, err
	}
	failure := past.lastFailure()
	if timedOut := failure.Type == "" || strings.Contains(failure.text(), "timed out"); timedOut && past.neverFetched() && !r.bmcFails() && r.Owner == d.user().Name {
		_, err := d.queryPower(ctx, r.host)
		if _, noRack := errors.AsType[*outageError](err); noRack {
			// The rack may be back, and the manager restarted, before the host can be released.
			step.Result = driver.Propose(d.writeAnnotation(m, r, callNoteOutage, outageAnnotation, "no rack controller was connected"))
			return step, nil
		}
	}
	d.noteDeployment(r.SystemID, true)
	step.Instance.Detail = past.failureReason(r.host)
	return step, nil
}

type outageError struct{ message string }

func (e *outageError) Error() string { return e.message }

// siteOutage returns nil unless err tells of a fault of the whole site. Such a fault says nothing
// against the host, so the machine keeps the host and tries again.
func siteOutage(err error, doing string) error {
	refused, ok := httpkit.RefusalOf(err)
	if !ok {
		return nil
	}
	for _, outage := range outages {
		if outage.says.MatchString(refused.Text) {
			return &driver.Error{
				Class: driver.Misconfigured, RetryAfter: driver.RetryAfter(err),
				Err: &outageError{fmt.Sprintf("MAAS cannot %s now (%s), and Nodeyard keeps trying: %s", doing, strings.TrimSuffix(refused.Text, "."), outage.remedy)},
			}
		}
	}
	return nil
}
