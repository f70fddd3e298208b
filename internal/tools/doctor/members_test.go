package doctor

import (
	"fmt"
	"strings"
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

func TestRunningMembersAreCountedWhereTheyAreNow(t *testing.T) {
	// Each member is CLAIMED>CURRENT.
	for hosts, want := range map[string]string{
		"a>a b>b c>c":     "",
		"a>a b>a c>c":     "2 of its 3 members share the host a, so the cluster's API stops",
		"a>a a>b c>c":     "",
		"a>a b>b c>c a>a": "",
	} {
		g := &group{controlPlane: true, wanted: 3}
		for pair := range strings.FieldsSeq(hosts) {
			machine := &infrav1.ProxmoxMachine{}
			machine.Spec.ProviderID, machine.Spec.Claim = "proxmox://"+pair, &infrav1.MachineClaim{}
			machine.Spec.Claim.Host, machine.Status.Instance.Host, _ = strings.Cut(pair, ">")
			g.members = append(g.members, member{infra: machine})
		}
		e := newEvaluation(nil, nil, "")
		e.checkSpread(g)
		if got := fmt.Sprint(e.Findings); !strings.Contains(got, want) || (want == "") != (len(e.Findings) == 0) {
			t.Errorf("%s: got %s, want %q", hosts, got, want)
		}
	}
}
