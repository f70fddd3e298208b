package cloud_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
)

// baseURL is never dialled: requests are handed straight to a handler.
const baseURL = "https://cloud.test"

type response struct {
	t *testing.T
	*httptest.ResponseRecorder
}

func send(t *testing.T, h http.Handler, r *http.Request) response {
	t.Helper()
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return response{t, w}
}

func postForm(path, form string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, baseURL+path, strings.NewReader(form))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return r
}

func get(url, token string) *http.Request {
	r := httptest.NewRequest(http.MethodGet, url, nil)
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	return r
}

func (r response) expect(status int, parts ...string) response {
	r.t.Helper()
	if r.Code != status {
		r.t.Fatalf("got status %d, want %d: %s", r.Code, status, r.Body)
	}
	for _, part := range parts {
		if !strings.Contains(r.Body.String(), part) {
			r.t.Errorf("no %s in %s", part, r.Body)
		}
	}
	return r
}

// all returns what the pattern's group matches in the body, with spaces between.
func (r response) all(pattern string) string {
	var found []string
	for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(r.Body.String(), -1) {
		found = append(found, m[1])
	}
	return strings.Join(found, " ")
}

func (r response) element(name string) string { return r.all("<" + name + ">([^<]*)<") }

func (r response) field(name string) string { return r.all(`"` + name + `":"([^"]*)"`) }

func decode[Value any](t *testing.T, text string) (value Value) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func equal[Value comparable](t *testing.T, what string, got, want Value) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
