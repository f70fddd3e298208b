package maas

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/nodeyard/nodeyard/internal/backend"
)

// outages are MAAS's refusals that another host would get too.
var outages = []struct {
	says   *regexp.Regexp
	remedy string
}{
	{regexp.MustCompile(`Unable to connect to (any )?rack controller|Error determining BMC task queue`), "connect a rack controller that can reach the host's BMC"},
	// From 3.5, "is unavailable for ARCH" is about one host's architecture.
	{regexp.MustCompile(`operating system .* is unavailable\.`), "check that a rack controller is connected, and that every one has synced the image"},
	{regexp.MustCompile(`No more IPs available|address exhaustion|required AUTO IP|IP address checks failed`), "free an address in the host's subnets"},
}

// siteOutage returns nil unless err tells of a fault of the whole site. Such a fault says nothing
// against the host, so the machine keeps the host and tries again.
func siteOutage(err error, doing string) error {
	refused, ok := errors.AsType[*refusal](err)
	if !ok {
		return nil
	}
	for _, outage := range outages {
		if outage.says.MatchString(refused.text) {
			return &backend.Error{
				Class: backend.Misconfigured, RetryAfter: backend.RetryAfter(err),
				Err: fmt.Errorf("MAAS cannot %s now (%s), and Nodeyard keeps trying: %s", doing, strings.TrimSuffix(refused.text, "."), outage.remedy),
			}
		}
	}
	return nil
}
