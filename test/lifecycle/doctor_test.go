package lifecycle_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/tools/diagnostics"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// draft is a cluster's manifest before it is applied.
type draft struct {
	world    *world.World
	secret   map[string]string
	cluster  infrav1.Cluster
	machine  infrav1.Machine
	replicas []int
	// environment is the command's.
	environment map[string]string
	// resolve stands for the command's name server, and more are further documents.
	resolve func(context.Context, string) ([]netip.Addr, error)
	more    []string
	// singlePoints keeps the warnings about one URL and one template, which are true of nearly every rig for Proxmox.
	singlePoints bool
}

func newDraft(w *world.World, replicas ...int) *draft {
	d := &draft{world: w, secret: w.Rig.Credentials(world.Server), cluster: w.Rig.NewCluster("test"), machine: w.Rig.NewMachine(), replicas: replicas}
	if d.cluster == nil && secretsAreUsed(w.Rig) {
		world.SetCredentialsRef(d.machine, "test")
	}
	return d
}

// documents are in YAML's block style.
func (d *draft) documents() (documents []string) {
	add := func(apiVersion, kind, name, field string, content []byte) {
		text, err := yaml.JSONToYAML(fmt.Appendf(nil, `{"apiVersion": %q, "kind": %q, "metadata": {"name": %q}, %q: %s}`, apiVersion, kind, name, field, content))
		d.world.Must(err)
		documents = append(documents, string(text))
	}
	specOf := func(object infrav1.Object) []byte {
		var parts struct{ Spec json.RawMessage }
		text, err := json.Marshal(object)
		d.world.Must(err)
		d.world.Must(json.Unmarshal(text, &parts))
		if parts.Spec == nil {
			return []byte("{}")
		}
		return parts.Spec
	}
	const core, reference = "cluster.x-k8s.io/v1beta2", `"infrastructureRef": {"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": %q, "name": "test"}`
	b, clusterKind := d.world.Rig.Backend(), "DockerCluster"
	if d.secret != nil {
		data, err := json.Marshal(d.secret)
		d.world.Must(err)
		add("v1", "Secret", "test", "stringData", data)
	}
	if d.cluster != nil {
		clusterKind = b.Cluster.Name
		add(infrav1.GroupVersion.String(), clusterKind, "test", "spec", specOf(d.cluster))
	}
	add(core, "Cluster", "test", "spec", fmt.Appendf(nil, "{"+reference+"}", clusterKind))
	add(infrav1.GroupVersion.String(), b.Template.Name, "test", "spec", fmt.Appendf(nil, `{"template": {"spec": %s}}`, specOf(d.machine)))
	for i, replicas := range d.replicas {
		add(core, "MachineDeployment", fmt.Sprint("md-", i), "spec",
			fmt.Appendf(nil, `{"clusterName": "test", "replicas": %d, "template": {"spec": {"version": "v1.34.3", `+reference+`}}}`, replicas, b.Template.Name))
	}
	return append(documents, d.more...)
}

func (d *draft) text() string { return strings.Join(d.documents(), "---\n") }

func (d *draft) examineText(text string) (*doctor.Report, error) {
	stand := d.world.ManagerEnv(d.environment)
	if d.resolve != nil {
		stand.Resolve = d.resolve
	}
	report, err := doctor.Files(d.world.T.Context(), []manifest.File{{Name: "draft.yaml", Content: []byte(text)}}, stand, "default")
	if err == nil && !d.singlePoints {
		report.Findings = slices.DeleteFunc(report.Findings, func(f diagnostics.Finding) bool {
			return f.Level == doctor.Warning && strings.Contains(f.Problem, "so no machine can be replaced while")
		})
	}
	return report, err
}

// told returns the findings of one level, and checks that all have a remedy of their own.
func (d *draft) told(level diagnostics.Level) string {
	w := d.world
	w.T.Helper()
	report, err := d.examineText(d.text())
	w.Must(err)
	var text string
	for _, f := range report.Findings {
		if f.Remedy == "" || strings.HasPrefix(f.Remedy, "fix the problem") {
			w.T.Errorf("%+v has no remedy", f)
		}
		if f.Level == level {
			text += fmt.Sprintf("%v: %s => %s\n", f.Objects, f.Problem, f.Remedy)
		}
	}
	return text
}

func TestTheDoctorCountsCapacityAsTheManagerFindsIt(t *testing.T) {
	onEachBackend(t, 3, func(w *world.World) {
		want(w, "faults with room for all", newDraft(w, 2, 1).told(doctor.Fault), "")
		wantText(w, newDraft(w, 2, 1).told(doctor.Warning), "md-0", "md-1", "no room for one more machine")
		wantText(w, newDraft(w, 2, 2).told(doctor.Fault), "[MachineDeployment default/md-1]: there is room for 1 of 2 new machines")
		want(w, "writes", w.CallsLike(""), 0)

		cluster := w.ReadyCluster()
		for _, name := range []string{"a", "b", "c"} {
			cluster.NewMachine(name).AwaitRunning()
		}
		cluster.NewMachine("d").AwaitReason(infrav1.NoCapacityReason)
		wantText(w, newDraft(w, 1).told(doctor.Fault), "md-0")
	}, machinesCompete, crdsAreShipped)
}

func TestTheDoctorNamesWhatIsWrongWithCredentials(t *testing.T) {
	onEachBackend(t, 2, func(w *world.World) {
		d := newDraft(w, 1)
		d.secret = w.Rig.Credentials("nowhere.test")
		wantText(w, d.told(doctor.Fault), "[Secret default/test]: cannot reach", "=> check")
		d.secret = map[string]string{}
		wantText(w, d.told(doctor.Fault), "[Secret default/test]", "is missing")
		d.secret = nil
		wantText(w, d.told(doctor.Fault), "Secret default/test is not in the files", "export its keys")

		d.environment = w.Rig.Credentials(world.Server)
		want(w, "faults with the environment", d.told(doctor.Fault), "")
		wantText(w, d.told(doctor.Note), "the environment are used instead")
	}, secretsAreUsed, crdsAreShipped)
}

func TestTheDoctorReadsEveryFormOfAManifestAlike(t *testing.T) {
	onEachBackend(t, 2, func(w *world.World) {
		d := newDraft(w, 3)
		list := "apiVersion: v1\nkind: List\nitems:\n"
		for _, document := range d.documents() {
			list += "- " + strings.ReplaceAll(strings.TrimSpace(document), "\n", "\n  ") + "\n"
		}
		asJSON, err := yaml.YAMLToJSON([]byte(list))
		w.Must(err)
		reversed := d.documents()
		slices.Reverse(reversed)
		plain, err := d.examineText(d.text())
		w.Must(err)
		want(w, "something passed", len(plain.Passed) > 0, true)
		for form, text := range map[string]string{
			"CRLF": strings.ReplaceAll(d.text(), "\n", "\r\n"), "a byte-order mark": "\ufeff" + d.text(), "a List": list, "JSON": string(asJSON),
			"an older status": strings.Replace(d.text(), "kind: Cluster\n", "kind: Cluster\nstatus: {failureDomains: {a: {}}}\n", 1),
			"empty documents": "---\n# nothing\n---\n" + d.text() + "---\n", "another order": strings.Join(reversed, "---\n"),
		} {
			report, err := d.examineText(text)
			w.Must(err)
			want(w, "the report with "+form, fmt.Sprint(report), fmt.Sprint(plain))
		}
	}, crdsAreShipped)
}

func TestTheDoctorRefusesWhatTheAPIServerWould(t *testing.T) {
	onProxmox(t, nil, func(w *world.World, p *world.Proxmox) {
		d := newDraft(w, 1)
		for edit, says := range map[[2]string]string{
			{"numCores", "numCore"}:                          "spec.template.spec.numCore is not a field",
			{"numCores: 2", "numCores: two"}:                 "must be of type integer",
			{"x-k8s.io/v1beta1", "x-k8s.io/v1alpha9"}:        "v1alpha9 is not served",
			{"stringData:", "data:"}:                         "data.secret is not base64",
			{"stringData:", "stringData:\n  insecure: true"}: "stringData.insecure is not a string",
			{"replicas: 1", "replicas: one"}:                 "spec.replicas cannot be a string",
			{"replicas: 1", "replicas: 1000000"}:             "more than a Kubernetes cluster can have",
		} {
			report, err := d.examineText(strings.ReplaceAll(d.text(), edit[0], edit[1]))
			w.Must(err)
			text := fmt.Sprint(report.Findings)
			wantText(w, text, "Fault", says)
			if strings.Contains(text, "not in the files") || strings.Contains(text, p.Token.Secret) {
				w.T.Errorf("a refused object is taken for missing, or a secret is shown: %s", text)
			}
		}
		for text, says := range map[string]string{
			strings.Replace(d.text(), p.Token.Secret, "${PROXMOX_SECRET}", 1): "such as PROXMOX_SECRET: fill them in with `clusterctl generate yaml",
			d.documents()[0]: "no object of Nodeyard's kinds", "kind: [": "draft.yaml: document 1",
		} {
			_, err := d.examineText(text)
			wantText(w, fmt.Sprint(err), says)
		}
	})
}

func TestTheDoctorChecksProxmoxsTemplatePrivilegesStorageAndAddresses(t *testing.T) {
	onProxmox(t, func(p *world.Proxmox) { p.Token = simproxmox.PoolToken }, func(w *world.World, p *world.Proxmox) {
		for says, edit := range map[string]func(*vmSettings){
			"no template with the VMID 1234 => create it":       func(s *vmSettings) { s.TemplateID = 1234 },
			"lacks VM.Allocate":                                 func(s *vmSettings) { s.Pool = "" },
			`no active storage "fast" for the content "images"`: func(s *vmSettings) { s.Storage = "fast" },
			"no host has 1000000 MiB of memory":                 func(s *vmSettings) { s.MemoryMiB = 1_000_000 },
			"SDN.Use on /sdn/zones/localnetwork/vmbr9 => grant": func(s *vmSettings) { s.Network.NetworkDevices = []infrav1.ProxmoxNetworkDevice{{Bridge: "vmbr9"}} },
		} {
			d := newDraft(w, 1)
			edit(&d.machine.(*infrav1.ProxmoxMachine).Spec.ProxmoxMachineSettings)
			wantText(w, d.told(doctor.Fault), says)
		}

		d := newDraft(w, 2)
		d.cluster.(*infrav1.ProxmoxCluster).Spec.IPv4Config.Addresses = []string{"198.18.64.10-198.18.64.11"}
		wantText(w, d.told(doctor.Fault), "room for 1 of 2 new machines, and then every address")

		d = newDraft(w, 2)
		want(w, "warnings", d.told(doctor.Warning), "")
		p.Edit(func(site *simproxmox.Site) { site.Storage(simproxmox.SharedStorage).SizeGiB = 450 })
		d.secret["url"] += " https://gone.test:8006"
		d.secret["insecure"] = "true"
		wantText(w, d.told(doctor.Warning), "can grow to 80 GiB, and the storage shared has 50 GiB free", "cannot reach Proxmox at https://gone.test:8006", "is not checked")
		want(w, "faults", d.told(doctor.Fault), "")
		want(w, "writes", w.CallsLike(""), 0)
	})
}

func TestTheDoctorChecksMaassImageDomainAndRights(t *testing.T) {
	rig := world.NewMaas(2)
	world.Run(t, rig, func(w *world.World) {
		d := newDraft(w, 1)
		wantText(w, d.told(doctor.Warning), "without TLS")
		d.machine.(*infrav1.MaasMachine).Spec.Image, d.cluster.(*infrav1.MaasCluster).Spec.DNSDomain = "centos", "nowhere"
		wantText(w, d.told(doctor.Fault), `no image "centos" => upload`, `[MaasCluster default/test]: MAAS has no DNS domain "nowhere"`)
		rig.Key = simmaas.OperatorKey
		wantText(w, newDraft(w, 1).told(doctor.Fault), "only an admin may write DNS records")
		rig.Key = "wrong:wrong:wrong"
		wantText(w, newDraft(w, 1).told(doctor.Fault), "rejected the API key => set MAAS_API_KEY")
	})
}

func TestTheDoctorChecksHivelocitysImageKeyAndEndpoint(t *testing.T) {
	world.Run(t, world.NewHivelocity(2), func(w *world.World) {
		d := newDraft(w, 1)
		cluster := d.cluster.(*infrav1.HivelocityCluster)
		cluster.Spec.ControlPlaneEndpoint.Host = ""
		wantText(w, d.told(doctor.Warning), "the address of one machine")
		d.machine.(*infrav1.HivelocityMachine).Spec.ImageName = "Plan 9"
		wantText(w, d.told(doctor.Fault), `"Plan 9" is not an operating system`, "=> choose from")
		cluster.Spec.SSHKey.Name, cluster.Spec.ControlPlaneRegion = "lost", "MOON1"
		wantText(w, d.told(doctor.Fault), `no SSH key named "lost"`, "MOON1")
	})
}
