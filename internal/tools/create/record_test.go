package create

import (
	"os"
	"slices"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
)

// A cluster that one release has begun may be finished by the next.
func TestAStoredRecordOpensWhole(t *testing.T) {
	earlier, later := records("testdata"), records(t.TempDir())
	stored, err := earlier.load("stored")
	if err == nil {
		err = later.save("stored", stored)
	}
	if err != nil {
		t.Fatal(err)
	}
	read := func(from records) []byte {
		data, err := os.ReadFile(from.path("stored"))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	if !jsonpatch.Equal(read(earlier), read(later)) {
		t.Errorf("the record has become:\n%s", read(later))
	}
	if phases := []phase{applying, available}; !slices.Equal(phases, []phase{"Applying", "Available"}) {
		t.Errorf("the phases are now stored as %v", phases)
	}
}
