package sandbox_test

import (
	"strings"
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

// This covers what simulated time cannot: the real watches, the manager's role, the CRD's rules and clusterctl.
func TestLongAnImageServesMachinesMovesAndGoes(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfNewSandbox(t, "image")
	file := (&simproxmox.Site{}).AddImage(simproxmox.DefaultImageURL)
	example := u.sh("clusterctl generate yaml --from ../../examples/proxmox.yaml")
	u.applyRendered(strings.ReplaceAll(example, "templateID: 9000", "imageRef: {name: ubuntu}"))
	u.apply(object("v1beta1", "ProxmoxImage", "ubuntu",
		`"url":"`+simproxmox.DefaultImageURL+`","checksum":"`+strings.Repeat("0", 64)+`","storage":"local-lvm","credentialsRef":{"name":"proxmox-credentials"}`))
	setChecksum := func(u user, sum string) (string, error) {
		return u.try("", `kubectl patch proxmoximage ubuntu --type merge -p '{"spec":{"checksum":"`+sum+`"}}'`)
	}
	image := &infrav1.ProxmoxImage{}
	u.wantText(u.awaitCondition(image, "ubuntu", infrav1.ReadyCondition, infrav1.ImportFailedReason), "not spec.checksum")
	_, err := setChecksum(u, file.Checksum("sha256"))
	u.must(err)
	u.awaitAvailable("proxmox", 2)
	u.awaitClaimsAtRest()
	u.wantText(u.sh("kubectl get proxmoximages; nodeyard doctor"), "pve1: Ready", "ProxmoxImage default/ubuntu: a copy can be made on pve1, pve2, pve3")
	if _, err := setChecksum(u, strings.Repeat("1", 64)); err == nil || !strings.Contains(err.Error(), "cannot change once") {
		t.Errorf("a new checksum gave %v", err)
	}

	u.get("ubuntu", image)
	before, second := image.Status.Summary, u.onSecond()
	writes := u.inventory().Writes["proxmox"]
	u.sh("clusterctl move --to-kubeconfig %s", sandbox.ShellQuote(second.folder.Kubeconfig()))
	second.awaitCondition(image, "ubuntu", infrav1.ReadyCondition, infrav1.ReadyReason)
	if image.Status.Summary != before || u.inventory().Writes["proxmox"] != writes || u.get("ubuntu", &infrav1.ProxmoxImage{}) {
		t.Errorf("the move did more than carry over %q: the image has %q", before, image.Status.Summary)
	}

	second.sh("kubectl delete proxmoximage ubuntu --wait=false")
	second.wantText(second.awaitCondition(image, "ubuntu", infrav1.ReadyCondition, infrav1.DeletionBlockedReason), "ProxmoxMachineTemplate proxmox-md-0")
	second.sh("kubectl delete cluster proxmox --timeout %s", patience)
	second.await("the image to go", func() bool { return !second.get("ubuntu", image) })
	if left := u.onProxmox(); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
	u.wantCleanLog(simproxmox.PoolToken.Secret)
}

func TestLongAManagerThatStartedWithoutTheCRDOfImagesServesThemOnceItIsThere(t *testing.T) {
	long(t)
	t.Parallel()
	u := userOfNewSandbox(t, "late CRD")
	u.sh(`nodeyard sandbox fault stop-manager
		kubectl delete crd proxmoximages.infrastructure.cluster.x-k8s.io
		nodeyard sandbox fault start-manager`)
	u.apply(bareCluster("early", "", "", "image: kubernetes"))
	u.awaitCondition(&infrav1.MaasMachine{}, "early", infrav1.ReadyCondition, infrav1.ReadyReason)

	u.sh(`kubectl create -f ../../config/crd/*_proxmoximages.yaml
		kubectl wait --for condition=Established crd proxmoximages.infrastructure.cluster.x-k8s.io`)
	u.apply(object("v1beta1", "ProxmoxImage", "ubuntu",
		`"url":"`+simproxmox.DefaultImageURL+`","checksum":"`+strings.Repeat("0", 64)+`","storage":"local-lvm"`))
	u.await("the manager to report on the image", func() bool {
		image := &infrav1.ProxmoxImage{}
		return u.get("ubuntu", image) && len(image.GetConditions()) > 0
	})
}
