package hivelocity

import (
	"slices"
	"testing"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// Users' devices carry tags and scripts of this form, so it must stay readable.
func TestStoredTagsAndStampsKeepTheirForm(t *testing.T) {
	claim := driver.Claim{Mark: "nodeyard-0123", Holder: "team/rack.worker"}
	stored := tags{"theirs", "nodeyard-mark=nodeyard-0123", "nodeyard-holder=team:rack_worker"}
	if got := (tags{"theirs"}).marked(claim); !slices.Equal(got, stored) || stored.mark() != claim.Mark || stored.holder() != claim.Holder {
		t.Errorf("the tags are %q, and read as %s of %s", got, stored.mark(), stored.holder())
	}

	const script = "#cloud-config\n# nodeyard install nodeyard-0123 2026-01-02T03:04:05Z\na: b\n"
	want := stamp{callInstall, claim.Mark, time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)}
	if got := want.on("#cloud-config\na: b\n"); got != script || stampOf(script) != want {
		t.Errorf("the script is %q, and reads as %v", got, stampOf(script))
	}
	if got := stampOf("#cloud-config\n" + script); got != (stamp{}) {
		t.Errorf("a stamp further down reads as %v", got)
	}
}

func TestADeviceWithTwoMarksIsNeithers(t *testing.T) {
	if dev := (device{Tags: tags{"nodeyard-mark=a", "nodeyard-mark=b"}}); dev.bears("a") || dev.bears("b") {
		t.Error("it bears one of them")
	}
}
