package lifecycle_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"

	"github.com/nodeyard/nodeyard"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// flavorDraft is one of our flavors with three members, and the files that go with it. changes are NAME=VALUE.
func flavorDraft(w *world.World, p *world.Proxmox, files, changes string) *draft {
	secret := p.Credentials(world.Server)
	variables := map[string]string{
		"CLUSTER_NAME": "mine", "KUBERNETES_VERSION": "v1.34.3", "CONTROL_PLANE_MACHINE_COUNT": "3", "WORKER_MACHINE_COUNT": "1",
		"PROXMOX_URL": strings.ReplaceAll(secret["url"], " ", ","), "PROXMOX_TOKEN": secret["token"], "PROXMOX_SECRET": secret["secret"], "PROXMOX_POOL": simproxmox.DefaultPool,
		"TEMPLATE_VMID": fmt.Sprint(simproxmox.DefaultTemplateID), "PROXMOX_IMAGE_URL": simproxmox.DefaultImageURL, "PROXMOX_IMAGE_CHECKSUM": strings.Repeat("0", 64),
		"CONTROL_PLANE_ENDPOINT_IP": "198.18.64.9", "NODE_IP_RANGES": "[198.18.64.10-198.18.64.99]", "IP_PREFIX": "20", "GATEWAY": "198.18.64.1", "DNS_SERVERS": "[198.18.64.1]",
	}
	for change := range strings.FieldsSeq(changes) {
		name, value, _ := strings.Cut(change, "=")
		variables[name] = value
	}
	d := &draft{world: w, singlePoints: true}
	for name := range strings.FieldsSeq(files) {
		text, err := fs.ReadFile(nodeyard.Files, "templates/"+name+".yaml")
		w.Must(err)
		text, err = yamlprocessor.NewSimpleProcessor().Process(text, func(name string) (string, error) { return variables[name], nil })
		w.Must(err)
		d.more = append(d.more, string(text))
	}
	return d
}

// findings has each as LEVEL PROBLEM => REMEDY, but for notes.
func (d *draft) findings() string {
	report, err := d.examineText(strings.Join(d.more, "---\n"))
	d.world.Must(err)
	var text string
	for _, f := range report.Findings {
		if f.Level != doctor.Note {
			text += fmt.Sprintf("%s %s => %s\n", f.Level, f.Problem, f.Remedy)
		}
	}
	return text
}

func withEveryURL(p *world.Proxmox) { p.Via = []string{"pve1", "pve2", "pve3"} }

func TestTheDoctorFindsNothingInTheDefaultFlavorBeforeItsImageIsImported(t *testing.T) {
	onProxmox(t, withEveryURL, func(w *world.World, p *world.Proxmox) {
		want(w, "findings", flavorDraft(w, p, "cluster-template clusterclass-nodeyard-on-proxmox", "CONTROL_PLANE_ENDPOINT_IP=").findings(), "")
		want(w, "writes", w.CallsLike(""), 0)
	})
}

func TestTheDoctorWarnsOfWhatOneHostTakesWithIt(t *testing.T) {
	onProxmox(t, withEveryURL, func(w *world.World, p *world.Proxmox) {
		findings := func(changes string) string { return flavorDraft(w, p, "cluster-template-proxmox", changes).findings() }
		const template = "Warning the VM template 9000 is only on pve1, so no machine can be replaced while that host is down => " +
			"use a ProxmoxImage, or put a copy on another host and give it the tag copy-of-9000\n"
		want(w, "findings", findings(""), template)
		wantText(w, findings("PROXMOX_URL=https://"+p.Address("pve1")+":8006"), "Warning the credentials have one URL and Proxmox has 3 hosts", "=> list every host's URL")
		wantText(w, findings("ALLOWED_NODES=[pve2,pve3]"), "Warning 2 of its 3 members would share the host pve2, so the cluster's API stops when that host does")
		// Any three of five are a quorum.
		want(w, "findings of five members", findings("CONTROL_PLANE_MACHINE_COUNT=5"), template)
	})
}

func TestTheDoctorRefusesAnEmptyEndpointInAFlavor(t *testing.T) {
	onProxmox(t, withEveryURL, func(w *world.World, p *world.Proxmox) {
		for flavor, says := range map[string]string{
			"proxmox": "Fault kube-vip is given an empty address", "proxmox-flatcar": "Fault kube-vip is given an empty address", "proxmox-talos": "Fault the endpoint is left for Nodeyard to choose",
		} {
			wantText(w, flavorDraft(w, p, "cluster-template-"+flavor, "CONTROL_PLANE_ENDPOINT_IP=").findings(), says)
		}
	})
}
