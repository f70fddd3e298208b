package openshift

import (
	"errors"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox/programs"
)

func TestAClusterThatCannotBeReachedSaysWhy(t *testing.T) {
	cluster := &OnDemand{Options: Options{Programs: programs.Set{Dir: t.TempDir()}, Description: GCP}}
	cluster.SetDown(true)
	if _, err := cluster.Dial(t.Context()); err == nil || !strings.Contains(err.Error(), "fault cluster-up pool-gcp") {
		t.Errorf("while it is down: %v", err)
	}
	cluster.SetDown(false)
	if _, err := cluster.Dial(t.Context()); !errors.Is(err, programs.ErrNoOpenShiftCRDs) || cluster.attempt != nil {
		t.Errorf("without CRDs: %v, and the next connection would find %+v", err, cluster.attempt)
	}
	cluster.Close()
	if _, err := cluster.Dial(t.Context()); !errors.Is(err, errClosed) {
		t.Errorf("after Close: %v", err)
	}
}
