// Package maasuser lets tests act on a simulated MAAS as a person would, without the driver.
package maasuser

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Request returns a signed request for a path below the API's root.
func Request(endpoint, key, method, path string, form url.Values) *http.Request {
	request, err := http.NewRequestWithContext(context.Background(), method, endpoint+"/api/2.0/"+path, strings.NewReader(form.Encode()))
	if err != nil {
		panic(err)
	}
	parts := strings.Split(key, ":")
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Authorization", fmt.Sprintf(
		`OAuth oauth_signature_method="PLAINTEXT", oauth_consumer_key=%q, oauth_token=%q, oauth_signature="&%s", oauth_nonce=%q, oauth_timestamp="%d"`,
		parts[0], parts[1], parts[2], rand.Text(), time.Now().Unix()))
	return request
}
