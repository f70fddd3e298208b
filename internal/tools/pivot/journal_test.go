package pivot

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

// A move that one release has begun may be finished by the next.
func TestAStoredJournalOpensWhole(t *testing.T) {
	const stored = `{"stage": "Moving", "arrived": true,
		"image": {"reference": "registry.example/nodeyard@sha256:0a", "architectures": ["arm64"], "source": "0b", "pullSecret": "e30="},
		"claims": [{"kind": "ProxmoxMachine", "holder": "default/mine-0", "mark": "0c", "id": "100"}]}`
	want := journal{
		Stage: Moving, Arrived: true,
		Image:  &pushedImage{Reference: "registry.example/nodeyard@sha256:0a", Architectures: []string{"arm64"}, Source: "0b", PullSecret: []byte("{}")},
		Claims: []claim{{Kind: "ProxmoxMachine", Holder: "default/mine-0", Mark: "0c", ID: "100"}},
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "pivot.json"), []byte(stored), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := readJournal(dir); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
	if stages := []Stage{InBootstrap, SelfManaged}; !reflect.DeepEqual(stages, []Stage{"Bootstrap", "SelfManaged"}) {
		t.Errorf("the stages are now stored as %v", stages)
	}
}
