package lifecycle_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simhivelocity "github.com/nodeyard/nodeyard/internal/sandbox/sim/hivelocity"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func TestHivelocityBadInputIsNamedAndTakesNothing(t *testing.T) {
	type settings = infrav1.HivelocityMachineSettings
	onHivelocity(t, 1, func(w *world.World, _ *world.Hivelocity) {
		cluster := w.ReadyCluster()
		for name, c := range map[string]struct {
			edit         func(*settings)
			data, domain string
			reason       string
			says         []string
		}{
			"unknown-image":    {edit: func(s *settings) { s.ImageName = "ubuntu-22.04" }, says: []string{`"ubuntu-22.04"`, "Ubuntu 22.04"}},
			"no-cloud-init":    {edit: func(s *settings) { s.ImageName = simhivelocity.ImageWithoutCloudInit }, says: []string{"with cloud-init"}},
			"unknown-ssh-key":  {edit: func(s *settings) { s.SSHKey = &infrav1.HivelocitySSHKey{Name: "mine"} }, says: []string{`"mine"`, simhivelocity.DefaultSSHKey}},
			"unknown-location": {domain: "LAX", says: []string{`"LAX"`, "LAX2"}},
			"ignition":         {data: `{"ignition": {"version": "3.4.0"}}`, says: []string{"cloud-config"}},
			"binary-data":      {data: world.BootstrapData, says: []string{"UTF-8"}},
			"huge-data":        {data: "#cloud-config\n" + strings.Repeat("#", 4<<20), says: []string{"at most 4194304", "download"}},
			"unknown-variable": {data: "## template: jinja\n#cloud-config\na: {{ ds.meta_data.local_ipv4 }}\n", says: []string{"line 3", "ds.meta_data.local_ipv4"}},
			"bad-selector": {edit: func(s *settings) {
				s.DeviceSelector.MatchExpressions = []infrav1.HivelocityDeviceRequirement{{Key: "gpu", Operator: "In"}}
			}, says: []string{"deviceSelector", `"gpu"`}},
			"no-match":       {edit: func(s *settings) { s.DeviceSelector.MatchLabels = map[string]string{"deviceType": "huge"} }, reason: infrav1.NoCapacityReason, says: []string{"deviceType=huge", "caphvlabel:"}},
			"empty-location": {domain: "DAL1", reason: infrav1.NoCapacityReason, says: []string{"in DAL1"}},
		} {
			var edits []func(infrav1.Machine)
			if c.edit != nil {
				edits = append(edits, onDevice(c.edit))
			}
			machine := cluster.NewMachine(name, edits...)
			machine.EditOwner(func(m *clusterv1.Machine) { m.Spec.FailureDomain = c.domain })
			if c.data != "" {
				setBootstrapData(w, machine, c.data)
			}
			if c.reason == "" {
				c.reason = infrav1.MisconfiguredReason
			}
			wantText(w, machine.AwaitReason(c.reason), c.says...)
			want(w, name+" has a claim", machine.ID(), "")
			machine.Delete().AwaitGone()
		}
		want(w, "writes and reservations", fmt.Sprint(w.CallsLike(""), w.HeldAddresses()), "0 []")
	})
}

func TestHivelocityBadCredentialsAreNamedWithoutTheKey(t *testing.T) {
	onHivelocity(t, 1, func(w *world.World, _ *world.Hivelocity) {
		cluster := w.NewCluster("default", "test", func(c infrav1.Cluster) { c.(*infrav1.HivelocityCluster).Spec.HivelocitySecretRef.Key = "hivelocity" })
		for _, c := range []struct {
			data map[string]string
			says string
		}{
			{map[string]string{"HIVELOCITY_API_KEY": "a-secret"}, "hivelocity is missing, and the Secret's keys are HIVELOCITY_API_KEY"},
			{map[string]string{"hivelocity": "a-secret\nand more"}, "white space"},
			{map[string]string{"hivelocity": "key", "HIVELOCITY_API_URL": "a-secret"}, "HIVELOCITY_API_URL is not"},
			{map[string]string{"hivelocity": "a-secret"}, "the API key is wrong"},
		} {
			w.SetSecret(cluster.Key, c.data)
			w.Pass(time.Minute)
			message := clusterCondition(w, cluster, infrav1.BackendAvailableCondition, infrav1.CredentialsInvalidReason)
			wantText(w, message, c.says)
			want(w, "the key is shown", strings.Contains(message, "a-secret"), false)
		}

		// The deletion needs the key's name too, when the cluster has gone first.
		w.SetSecret(cluster.Key, map[string]string{"hivelocity": simhivelocity.APIKey + "\n"})
		machine := cluster.AwaitProvisioned().NewMachine("worker").AwaitRunning()
		cluster.Delete()
		machine.Delete().AwaitGone()
		wantNothingLeft(w, cluster)
	})
}

func TestHivelocityAClusterWithBadInputClaimsNoDevice(t *testing.T) {
	onHivelocity(t, 1, func(w *world.World, _ *world.Hivelocity) {
		addControlPlaneTemplate(w, "image", func(s *infrav1.HivelocityMachineSettings) { s.ImageName = "ubuntu-22.04" })
		addControlPlaneTemplate(w, "region")
		addControlPlaneTemplate(w, "key")
		for name, c := range map[string]struct {
			edit func(*infrav1.HivelocityClusterSpec)
			says string
		}{
			"image":  {func(*infrav1.HivelocityClusterSpec) {}, `HivelocityMachineTemplate image-control-plane, which can be replaced but not edited: imageName "ubuntu-22.04"`},
			"region": {func(s *infrav1.HivelocityClusterSpec) { s.ControlPlaneRegion = "lax2" }, `spec.controlPlaneRegion "lax2"`},
			"key":    {func(s *infrav1.HivelocityClusterSpec) { s.SSHKey.Name = "mine" }, `SSH key named "mine"`},
		} {
			cluster := w.NewCluster("default", name, withoutEndpoint, func(infra infrav1.Cluster) { c.edit(&infra.(*infrav1.HivelocityCluster).Spec) })
			wantText(w, clusterCondition(w, cluster, infrav1.ReadyCondition, infrav1.EndpointFailedReason), c.says)
			want(w, "what is reserved", len(w.HeldAddresses()), 0)
			cluster.Delete()
		}
	})
}

func TestHivelocityARefusedReloadOrTagIsShownAndLeavesTheDeviceFree(t *testing.T) {
	onHivelocity(t, 3, func(w *world.World, h *world.Hivelocity) {
		cluster := w.ReadyCluster()
		h.Edit(func(site *simhivelocity.Site) { site.Quirks.MaxScriptBytes, site.Quirks.MaxTagLength = 40, 60 })
		tooLong := cluster.NewMachine(strings.Repeat("long", 12))
		w.Pass(time.Hour)
		wantText(w, tooLong.Ready().Message, "does not accept the tags", "shorten")
		tooLong.Delete().AwaitGone()

		machine := cluster.NewMachine("worker")
		wantText(w, awaitFailed(w, machine), "refused to reload it", "longer than 40 bytes")
		wantNothingLeft(w, cluster)
	})
}
