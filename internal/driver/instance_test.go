package driver_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// If this fails, every instance that a user has would stop being ours. The wanted value is the start of
// printf '0123456789abcdef\0default\0worker' | sha256sum
func TestTheMarksFormulaNeverChanges(t *testing.T) {
	if got := driver.NewMark("0123456789abcdef", "default", "worker"); got != "nodeyard-2c7f12ccadc9b852869e7422" {
		t.Errorf("the mark is %s", got)
	}
}

func TestLongNamesBecomeDistinctHostNames(t *testing.T) {
	stem := strings.Repeat("a", 55) + ".-" + strings.Repeat("b", 20)
	one, two := driver.Hostname(stem+"1"), driver.Hostname(stem+"2")
	if one == two || len(validation.IsDNS1123Label(one)) > 0 || driver.Hostname(stem[:63]) != stem[:63] {
		t.Errorf("the host names are %s and %s", one, two)
	}
}
