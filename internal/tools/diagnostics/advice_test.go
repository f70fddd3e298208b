package diagnostics

import "testing"

func TestAMessageSplitsWhereItsOrderStarts(t *testing.T) {
	for message, want := range map[string][2]string{
		"MAAS has no zone \"a\": create it, or change x; MAAS has b":       {"MAAS has no zone \"a\"", "create it, or change x; MAAS has b"},
		"Proxmox answered GET / with 403: Permission failed; give it more": {"Proxmox answered GET / with 403: Permission failed", "give it more"},
		"h1 is Rescue mode. Return it to service":                          {"h1 is Rescue mode", "return it to service"},
		"cannot reach it (dial: settings differ): check url":               {"cannot reach it (dial: settings differ)", "check url"},
		"it broke: nobody knows why":                                       {"it broke: nobody knows why", "fallback"},
	} {
		if problem, remedy := Split(message, "fallback"); [2]string{problem, remedy} != want {
			t.Errorf("%q gave %q and %q", message, problem, remedy)
		}
	}
}
