package manager

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

func TestABackEndIsReachedIfOneOfItsURLsAnswers(t *testing.T) {
	answer := func(status int) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
	}
	private, wantsLogin, gateway := httptest.NewUnstartedServer(answer(http.StatusOK)), httptest.NewServer(answer(http.StatusUnauthorized)), httptest.NewServer(answer(http.StatusBadGateway))
	private.Config.ErrorLog = log.New(io.Discard, "", 0)
	private.StartTLS()
	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	for _, server := range []*httptest.Server{private, wantsLogin, gateway, hangsUp} {
		defer server.Close()
	}
	for _, c := range []struct {
		servers []string
		reached bool
	}{
		{[]string{private.URL, wantsLogin.URL}, true},
		{[]string{hangsUp.URL + " " + private.URL}, true},
		{[]string{private.URL, hangsUp.URL}, false},
		{[]string{gateway.URL}, false},
	} {
		if err := checkReach(t.Context(), "", c.servers, time.Millisecond); (err == nil) != c.reached {
			t.Errorf("%v: %v", c.servers, err)
		}
	}
}
