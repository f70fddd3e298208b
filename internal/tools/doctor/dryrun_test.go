package doctor

import (
	"errors"
	"testing"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// No shipped back end is such, so no manifest leads here.
func TestABackEndThatCannotProvideAnEndpointNeedsTheUsers(t *testing.T) {
	for host, want := range map[string]error{"": driver.ErrNoEndpoint, "api.test": nil} {
		if got := new(evaluation).tryEndpoint(t.Context(), &server{}, &cluster{host: host}, driver.Cluster{}); !errors.Is(got, want) {
			t.Errorf("with the host %q: got %v, want %v", host, got, want)
		}
	}
}
