package aws

import (
	"strings"
	"testing"
)

// Whatever comes before a profile, such as a comment or a nested block, must not change it.
func FuzzConfig(f *testing.F) {
	for _, seed := range []string{"", "[default]\ns3 =\n  region = elsewhere", "\ufeff; [profile ours]\r", "[ours\nregion:"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, before string) {
		profiles := parseConfig(before + "\n[profile ours]\nregion = here # a comment\n")
		if got := profiles["ours"]["region"]; got != "here" {
			t.Errorf("after %q the region is %q", before, got)
		}
		for _, settings := range profiles {
			for name, value := range settings {
				if strings.ContainsAny(name+value, "\r\n") {
					t.Errorf("%q = %q spans lines", name, value)
				}
			}
		}
	})
}
