package manager

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// ReachFlag makes the manager only check that it could reach a back end, and exit. Its value is a
// claim's server. `nodeyard create cluster` runs that in a Pod before it moves a cluster.
const ReachFlag = "check-reach"

// reachPatience gives a new Pod's network time to come up.
const reachPatience = 30 * time.Second

// checkReach needs an answer from one of each server's URLs. It sends no credentials.
func checkReach(ctx context.Context, proxy string, servers []string, patience time.Duration) error {
	client := &http.Client{Transport: Transports(proxy)(nil), Timeout: reachPatience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	for _, server := range servers {
		var silence error
		// A try is never cut short, since its own error says more than a deadline does.
		if err := wait.PollUntilContextTimeout(ctx, time.Second, patience, true, func(context.Context) (bool, error) {
			silence = nil
			for location := range strings.FieldsSeq(server) {
				err := reach(ctx, client, location)
				if err == nil {
					return true, nil
				}
				silence = errors.Join(silence, err)
			}
			return false, nil
		}); err != nil {
			return silence
		}
	}
	return nil
}

func reach(ctx context.Context, client *http.Client, location string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, http.NoBody)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	// The server's CA is in the credentials, which work from anywhere.
	if _, answered := errors.AsType[*tls.CertificateVerificationError](err); answered {
		return nil
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	// These are what a proxy says of a server that it cannot reach.
	if status := response.StatusCode; status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout {
		return fmt.Errorf("%s: %s", location, response.Status)
	}
	return nil
}
