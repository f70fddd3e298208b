package guest

import (
	"slices"
	"strings"
	"testing"
)

// The results are those of systemd 252, given the file that kubeadm 1.36 writes. The real guest's test has the first.
func TestTheKubeletGetsItsFlagsAsSystemdPassesThem(t *testing.T) {
	for value, want := range map[string]arguments{
		`proxmox://'abc'`: {{"a", "proxmox://abc"}, {"b", "1"}},
		`proxmox://"abc"`: {{"a", "proxmox://abc"}, {"b", "1"}},
		`'x y'`:           {{"a", "x y"}, {"b", "1"}},
		`"it's"`:          {{"a", "it's"}, {"b", "1"}},
		`x\y`:             {{"a", "xy"}, {"b", "1"}},
		`'x\'y'`:          {{"a", "x'y"}, {"b", "1"}},
		"x\ty\n":          {{"a", "xtyn"}, {"b", "1"}},
		`$HOME,%H,é`:      {{"a", "$HOME,%H,é"}, {"b", "1"}},
		`x --c=2`:         {{"a", "x"}, {"c", "2"}, {"b", "1"}},
		`it's`:            {{"a", "its --b=1"}},
		``:                {{"a", ""}, {"b", "1"}},
	} {
		if got, err := (arguments{{"a", value}, {"b", "1"}}).throughSystemd(); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v, want %q", value, got, err, want)
		}
	}
	if _, err := (arguments{{"node-labels", "a=b, c=d"}}).throughSystemd(); err == nil || !strings.Contains(err.Error(), "--node-labels") {
		t.Errorf("a value with a space: got %v", err)
	}
}

func TestIONOSsProviderIDLosesItsQuotes(t *testing.T) {
	config, err := read(strings.Replace(joining, `'maas:///az1/{{ds.meta_data["instance_id"]}}'`, `"proxmox://'{{ ds.meta_data.instance_id }}'"`, 1))
	if got := config.NodeRegistration.KubeletExtraArgs.get("provider-id"); err != nil || got != "proxmox://abc123" {
		t.Errorf("got %q, %v", got, err)
	}
}
