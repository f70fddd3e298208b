package sim

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

func TestWhatIsRefusedAndWhatIsWitnessed(t *testing.T) {
	const marked, other = `{"nodeyard-mark": "a", "nodeyard-holder": "x"}`, `{"nodeyard-mark": "b", "nodeyard-holder": "y"}`
	vmWith := func(labels string) string {
		return fmt.Sprintf(`{"name": "vm", "image": %q, "cpus": 1, "memoryMiB": 512, "userData": "eA==", "labels": %s}`, Image, labels)
	}
	// VM 1 is being created with the mark a, VM 2 is a stranger's, and the ID 3 is free.
	for _, c := range []struct {
		method, path, body string
		status             int
		violation          string
	}{
		{"PUT", "/vms/3", vmWith(other), http.StatusOK, ""},
		{"PUT", "/vms/2", vmWith(other), http.StatusConflict, ""},
		{"PUT", "/vms/3", vmWith("{}"), http.StatusOK, "took 3 without a mark"},
		{"PUT", "/vms/3", vmWith(marked), http.StatusOK, "gave 3 the mark that 1 has"},
		{"PUT", "/vms/4", vmWith(other), http.StatusBadRequest, "out of the account's range"},
		{"PUT", "/vms/3", vmWith(other + `, "disk": 1`), http.StatusBadRequest, "the body is no VM"},
		{"POST", "/vms/1/labels", other, http.StatusConflict, ""},
		{"POST", "/vms/2/labels", other, http.StatusOK, ""},
		{"POST", "/vms/2/labels", marked, http.StatusOK, "gave 2 the mark that 1 has"},
		{"POST", "/vms/1/stop", "", http.StatusConflict, ""},
		{"POST", "/vms/2/stop", "", http.StatusOK, "stop to 2, which has no mark"},
		{"POST", "/vms/2/start", "", http.StatusConflict, "start to 2, which has no mark"},
		{"DELETE", "/vms/1", "", http.StatusOK, ""},
		{"DELETE", "/vms/2", "", http.StatusOK, "delete to 2, which has no mark"},
		{"DELETE", "/vms/3", "", http.StatusNotFound, ""},
		{"GET", "/vms/01", "", http.StatusBadRequest, "the ID is no number"},
		{"DELETE", "/vms", "", http.StatusBadRequest, "no such operation"},
	} {
		s := Start(3, sim.NoHardware{})
		send := func(method, path, body string) int {
			request, reply := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
			request.Header.Set("Authorization", "Bearer "+Token)
			request.Header.Set("Content-Type", "application/json")
			s.ServeHTTP(reply, request)
			return reply.Code
		}
		send("PUT", "/vms/1", vmWith(marked))
		s.CreateByHand("2")
		status, seen := send(c.method, c.path, c.body), strings.Join(s.Violations(), "; ")
		if status != c.status || !strings.Contains(seen, c.violation) || (seen == "") != (c.violation == "") {
			t.Errorf("%s %s %s: got %d and %q, want %d and %q", c.method, c.path, c.body, status, seen, c.status, c.violation)
		}
		s.Close()
	}
}
