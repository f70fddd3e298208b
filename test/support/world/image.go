package world

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

// Image is a ProxmoxImage.
type Image struct {
	world *World
	Key   client.ObjectKey
}

// NewImage creates an image of the simulator's default file on a storage, with the cluster's credentials, as edit
// leaves it.
func (c Cluster) NewImage(name, storage string, edit ...func(*infrav1.ProxmoxImageSettings)) Image {
	c.world.T.Helper()
	file := (&simproxmox.Site{}).AddImage(simproxmox.DefaultImageURL)
	image := &infrav1.ProxmoxImage{ObjectMeta: metav1.ObjectMeta{Namespace: c.Key.Namespace, Name: name}}
	image.Spec.ProxmoxImageSettings = infrav1.ProxmoxImageSettings{
		URL: simproxmox.DefaultImageURL, Checksum: "sha256:" + file.Checksum("sha256"), Storage: storage, Pool: simproxmox.DefaultPool,
		CredentialsRef: &infrav1.CredentialsReference{Name: c.Key.Name},
	}
	for _, apply := range edit {
		apply(&image.Spec.ProxmoxImageSettings)
	}
	c.world.Must(c.world.Kube.Create(c.world.ctx, image))
	return Image{c.world, client.ObjectKeyFromObject(image)}
}

// FromImage has a ProxmoxMachine name an image in place of its template.
func FromImage(name string) func(infrav1.Machine) {
	return func(machine infrav1.Machine) {
		if m, is := machine.(*infrav1.ProxmoxMachine); is {
			m.Spec.TemplateID, m.Spec.TemplateName, m.Spec.ImageRef = 0, "", &infrav1.ImageReference{Name: name}
			if len(m.Spec.Network.NetworkDevices) == 0 {
				m.Spec.Network.NetworkDevices = []infrav1.ProxmoxNetworkDevice{{Bridge: simproxmox.DefaultBridge}}
			}
		}
	}
}

// Get returns the object, or nil if it is gone.
func (i Image) Get() *infrav1.ProxmoxImage {
	i.world.T.Helper()
	return get(i.world, i.Key, &infrav1.ProxmoxImage{})
}

// Edit changes the spec.
func (i Image) Edit(edit func(*infrav1.ProxmoxImageSettings)) {
	i.world.T.Helper()
	Edit(i.world, i.Get(), func(image *infrav1.ProxmoxImage) { edit(&image.Spec.ProxmoxImageSettings) })
}

// AwaitReason waits until Ready has a reason, and returns the message.
func (i Image) AwaitReason(reason string) string {
	i.world.T.Helper()
	i.world.Await(i.Key.Name+" to be "+reason, func() bool { return Condition(i.Get(), infrav1.ReadyCondition).Reason == reason })
	return Condition(i.Get(), infrav1.ReadyCondition).Message
}

// Delete asks for the deletion, and does not wait.
func (i Image) Delete() Image {
	i.world.T.Helper()
	i.world.Must(i.world.Kube.Delete(i.world.ctx, i.Get()))
	return i
}

// AwaitGone waits until the object is gone.
func (i Image) AwaitGone() {
	i.world.T.Helper()
	i.world.Await(i.Key.Name+" to go", func() bool { return i.Get() == nil })
}
