package world

import (
	"net/http"
	"regexp"
	"strconv"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/drivers/example"
	exampleapi "github.com/nodeyard/nodeyard/internal/drivers/example/api"
	simexample "github.com/nodeyard/nodeyard/internal/drivers/example/sim"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
)

// Example is the rig for the example back end, which the manager does not list.
type Example struct {
	*simexample.Simulator
	maxVMs int
}

// NewExample returns a rig whose account may have so many VMs.
func NewExample(maxVMs int) *Example { return &Example{maxVMs: maxVMs} }

var exampleBackend = manager.NewBackend(example.Backend)

// Backend implements Rig.
func (*Example) Backend() manager.Backend { return exampleBackend }

// Traits implements Rig.
func (*Example) Traits() Traits { return Traits{OwnEndpoint: true, NoProgress: true} }

// Start implements Rig.
func (e *Example) Start(hardware sim.Hardware) (http.Handler, func()) {
	e.Simulator = simexample.Start(e.maxVMs, hardware)
	return e.Simulator, e.Close
}

// Credentials implements Rig.
func (*Example) Credentials(host string) map[string]string {
	return map[string]string{"url": "https://" + host, "token": simexample.Token}
}

// NewMachine implements Rig.
func (*Example) NewMachine() infrav1.Machine {
	machine := &exampleapi.ExampleMachine{}
	machine.Spec.Image, machine.Spec.CPUs, machine.Spec.MemoryMiB = simexample.Image, 2, 4096
	return machine
}

// NewCluster implements Rig.
func (*Example) NewCluster(secretName string) infrav1.Cluster {
	cluster := &exampleapi.ExampleCluster{}
	cluster.Spec.CredentialsRef, cluster.Spec.ControlPlaneEndpoint = &infrav1.CredentialsReference{Name: secretName}, foreignEndpoint
	return cluster
}

// Held implements Rig.
func (e *Example) Held() []sim.Instance { return e.Inventory() }

var exampleID = regexp.MustCompile(`^/|/\d+`)

// Describe implements Rig: "PUT vms", "POST vms/stop".
func (*Example) Describe(request *http.Request) string {
	return request.Method + " " + exampleID.ReplaceAllString(request.URL.Path, "")
}

// IDs implements Rig.
func (e *Example) IDs() (ids []string) {
	for n := 1; n <= e.maxVMs; n++ {
		ids = append(ids, strconv.Itoa(n))
	}
	return ids
}

// ReleaseAsAdmin implements Rig.
func (e *Example) ReleaseAsAdmin(id string) { e.DeleteByHand(id) }

// RunAsStranger implements Rig.
func (e *Example) RunAsStranger(id string) { e.CreateByHand(id) }

// RunUnmarked implements Rig.
func (e *Example) RunUnmarked(id string) string {
	e.CreateByHand(id)
	return "example://" + id
}
