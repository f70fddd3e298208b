package kubemark

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

var remote = httpkit.Remote{Product: "the backing cluster", URLKey: "the kubeconfig's server", CAKey: "the kubeconfig's certificate-authority-data"}

// callError classifies the error of a write, which may be nil.
func (d *Driver) callError(err error) error {
	if err == nil {
		return nil
	}
	refusal, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered {
		return remote.Unanswered(d.server, err)
	}
	code, text := int(refusal.Status().Code), driver.OneLine(refusal.Error())
	if apierrors.IsUnexpectedServerError(err) {
		// Its body could be anything, such as an echo of the request.
		text = http.StatusText(code) + ", in a reply that does not come from an API server"
	}
	switch {
	case code >= http.StatusInternalServerError:
		return driver.Errorf(driver.OutcomeUnknown, "%s answered %d: %s", d.server, code, text)
	case code == http.StatusTooManyRequests:
		seconds, _ := apierrors.SuggestsClientDelay(err)
		return &driver.Error{Class: driver.Transient, Throttled: true, RetryAfter: time.Duration(seconds) * time.Second, Err: fmt.Errorf("%s answered %d: %s", d.server, code, text)}
	case code == http.StatusConflict:
		return driver.Errorf(driver.Transient, "%s answered %d: %s", d.server, code, text)
	case code == http.StatusUnauthorized:
		return driver.Errorf(driver.Misconfigured, "%s rejected the credentials: put valid credentials in the kubeconfig", d.server)
	default:
		return driver.Errorf(driver.Misconfigured,
			"%s answered %d: %s; check that the namespace exists and admits the Pod, and that the user may get, list, create and delete Pods and Secrets in it, and update Secrets", d.server, code, text)
	}
}

func (d *Driver) readError(err error) error { return driver.Settled(d.callError(err)) }

// absent is true only for the API server's own word that the object does not exist.
func absent(err error) bool {
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err)
}

// workloadErrorText quotes only an API server, since a tenant chooses what answers in its place.
func workloadErrorText(err error) string {
	if apierrors.IsUnexpectedServerError(err) {
		return "the reply does not come from an API server"
	}
	return driver.OneLine(err.Error())
}
