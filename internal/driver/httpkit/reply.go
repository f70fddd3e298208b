package httpkit

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// Decode reads a successful reply's JSON, of at most so many MiB. Its error is OutcomeUnknown.
func (r Remote) Decode(server string, response *http.Response, limitMiB int64, into any) error {
	var err error = &http.MaxBytesError{}
	if limit := limitMiB << 20; response.ContentLength <= limit {
		err = json.NewDecoder(http.MaxBytesReader(nil, response.Body, limit)).Decode(into)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return r.TooLarge(server, limitMiB)
	}
	if err != nil {
		return r.Garbled(server)
	}
	return nil
}

// TooLarge is the error of a reply past a driver's limit.
func (r Remote) TooLarge(server string, limitMiB int64) error {
	return driver.Errorf(driver.OutcomeUnknown, "a reply from %s is larger than the %d MiB that Nodeyard reads: use credentials that see fewer machines, and check %s", server, limitMiB, r.URLKey)
}

// Garbled is the error of a successful reply that cannot be read.
func (r Remote) Garbled(server string) error {
	return driver.Errorf(driver.OutcomeUnknown, "the reply from %s is cut off or does not come from %s: check %s and any proxy on the way", server, r.Product, r.URLKey)
}
