package main

import (
	"reflect"
	"strings"
	"testing"
)

var ready = constant{"ReadyCondition", "Ready", "Machine: It runs.\n\nCluster: It is in place.\n"}

func maasCallsItOld(group, reason string) []alias {
	if group == "Machine" && reason == "Full" {
		return []alias{{"MaasMachine", "Old"}}
	}
	return nil
}

func TestAReasonIsListedUnderEachOfItsConditions(t *testing.T) {
	groups, err := conditionGroups([]constant{
		{"FullReason", "Full", "Machine Ready=False, Cluster Ready=False: No\nroom.\nDo: See [this](docs/guides/a.md).\n"},
		{"FineReason", "Fine", "Machine Ready=True: All is well.\n"},
		{"OldReason", "Old", ""},
		ready,
	}, maasCallsItOld)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string][]value{
		"Machine": {{"Fine", "True", "All is well.", "", nil}, {"Full", "False", "No room. ", "See [this](../guides/a.md).", []alias{{"MaasMachine", "Old"}}}},
		"Cluster": {{"Full", "False", "No room. ", "See [this](../guides/a.md).", nil}},
	} {
		if got := groups[name].Conditions[0].Reasons; !reflect.DeepEqual(got, want) {
			t.Errorf("%s has the reasons %+v, want %+v", name, got, want)
		}
	}
}

func TestAnUnexplainedConstantIsRefused(t *testing.T) {
	for c, want := range map[constant]string{
		{"NewReason", "New", ""}:                                     "NewReason has no meaning",
		{"NewReason", "New", "NewReason is new.\n"}:                  "NewReason has no meaning",
		{"NewReason", "New", "Machine Ready=False: Do: Wait.\n"}:     "NewReason has no meaning",
		{"NewReason", "New", "Machine Steady=False: It is new.\n"}:   "NewReason belongs to no condition",
		{"NewReason", "New", "Template Ready=False: It is new.\n"}:   "NewReason belongs to no condition",
		{"NewReason", "New", "Machine: It is new.\n"}:                "NewReason belongs to no condition",
		{"NewReason", "New", "Machine Ready: The status is lost.\n"}: "NewReason has no status",
		{"NewCondition", "New", ""}:                                  "NewCondition has no meaning",
	} {
		if _, err := conditionGroups([]constant{ready, c}, maasCallsItOld); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", c.doc, err, want)
		}
	}
}
