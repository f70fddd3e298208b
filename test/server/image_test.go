package server_test

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	"github.com/nodeyard/nodeyard/test/server"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// imageLife is what happens while one ProxmoxImage exists.
type imageLife struct {
	name string
	// fault strikes the first try of each of the image's calls, on the way up and again on the way down.
	fault world.Fault
	// checksum replaces the right one.
	checksum string
	// needs are further variables, of which one must be set.
	needs []string
	use   func(*imageTrial)
}

var imageLives = []imageLife{
	{name: "image on two hosts", use: (*imageTrial).cloneOnTwoHosts},
	{name: "image with a wrong checksum", checksum: strings.Repeat("0", 64), use: (*imageTrial).awaitRefusal},
	{name: "hardware", use: func(i *imageTrial) { i.runHardware(world.Fault{}, allOn, allOff) }},
	{name: "PCI devices", use: (*imageTrial).runDevices, needs: []string{"PROXMOX_PCI_MAPPING", "PROXMOX_MDEV_MAPPING"}},
	{name: "hardware with lost replies", use: func(i *imageTrial) { i.runHardware(world.Fault{LoseReply: true}, allOn) }},
	{name: "image with lost replies", fault: world.Fault{LoseReply: true}, use: (*imageTrial).cloneOnTwoHosts},
	{name: "image deleted after a lost reply", fault: world.Fault{LoseReply: true}, use: (*imageTrial).awaitFirstCall},
	{name: "image with a crash after each call", fault: world.Fault{Crash: true}, use: (*imageTrial).cloneOnTwoHosts},
}

// imageTrial is one imageLife under way.
type imageTrial struct {
	*world.World
	server.ProxmoxView
	target  paced
	env     server.Environment
	cluster world.Cluster
	image   world.Image
	// hosts are at most two of those that have the image's storage.
	hosts    []string
	shared   bool
	machines []world.Machine
}

// newName keeps two runs on one server apart: an object waits while a VM that it has not claimed bears its name.
func newName() string { return "nodeyard-test-" + rand.String(5) }

func runImageLives(t *testing.T, target paced, env server.Environment, lives []imageLife) {
	t.Helper()
	for _, l := range lives {
		target.run(t, l.name, func(w *world.World) {
			if env("PROXMOX_IMAGE_URL") == "" || env("PROXMOX_IMAGE_CHECKSUM") == "" {
				w.T.Skip("export PROXMOX_IMAGE_URL and PROXMOX_IMAGE_CHECKSUM to test images and hardware")
			}
			if len(l.needs) > 0 && !slices.ContainsFunc(l.needs, func(name string) bool { return env(name) != "" }) {
				w.T.Skipf("export %s to test this", strings.Join(l.needs, " or "))
			}
			view, _ := target.Target.(server.ProxmoxView)
			l.live(&imageTrial{World: w, ProxmoxView: view, target: target, env: env})
		})
	}
}

func (l imageLife) live(i *imageTrial) {
	storage := cmp.Or(i.env("PROXMOX_IMAGE_STORAGE"), "local-lvm")
	hosts, shared, err := i.HostsWith(storage)
	i.Must(err)
	i.hosts, i.shared = hosts[:min(len(hosts), 2)], shared
	var ready bool
	if i.cluster, ready = newCluster(i.World); !ready {
		return
	}
	i.strikeFirstTries(world.Images, l.fault)
	i.image = i.cluster.NewImage(newName(), storage, func(s *infrav1.ProxmoxImageSettings) {
		s.URL, s.Checksum, s.Pool = i.env("PROXMOX_IMAGE_URL"), cmp.Or(l.checksum, i.env("PROXMOX_IMAGE_CHECKSUM")), i.Pool()
	})
	l.use(i)

	i.deleteMachines()
	i.strikeFirstTries(world.Images, l.fault)
	i.image.Delete()
	i.awaitImage(func() bool { return i.image.Get() == nil })
	if left := i.target.Held(); len(left) > 0 {
		i.T.Errorf("leaked: %v", left)
	}
	i.T.Logf("calls that could change something: %d", i.CallsLike(""))
}

func (i *imageTrial) strikeFirstTries(controller world.Controller, fault world.Fault) {
	var tried sync.Map
	i.Supervise(func(o world.Operation) world.Fault {
		if o.Backend && !o.Read && o.Actor.Controller == controller {
			if _, again := tried.LoadOrStore(o.Write, true); !again {
				return fault
			}
		}
		return world.Fault{}
	})
}

func (i *imageTrial) awaitImage(holds func() bool) bool {
	i.T.Helper()
	return awaitUnlessStuck(i.World, func() infrav1.Object { return i.image.Get() }, holds)
}

// newMachine creates one from the image, on one of the hosts or, if there are none, on any.
func (i *imageTrial) newMachine(hosts []string, edit ...func(*infrav1.ProxmoxMachineSettings)) world.Machine {
	machine := i.cluster.NewMachine(newName(), world.FromImage(i.image.Key.Name), func(m infrav1.Machine) {
		if m, is := m.(*infrav1.ProxmoxMachine); is {
			m.Spec.AllowedNodes, m.Spec.Network.NetworkDevices[0].Bridge = hosts, cmp.Or(i.env("BRIDGE"), "vmbr0")
			for _, apply := range edit {
				apply(&m.Spec.ProxmoxMachineSettings)
			}
		}
	})
	i.machines = append(i.machines, machine)
	return machine
}

// awaitVM returns a machine's VM once it runs, and false if the test has failed.
func (i *imageTrial) awaitVM(machine world.Machine) (server.VM, bool) {
	i.T.Helper()
	if !awaitUnlessStuck(i.World, func() infrav1.Object { return machine.Infra() }, func() bool { return machine.Infra().SharedStatus().Phase == infrav1.MachineRunning }) {
		return server.VM{}, false
	}
	vm, err := i.VM(machine.ID())
	if err != nil {
		i.T.Error(err)
	}
	return vm, err == nil
}

func (i *imageTrial) deleteMachines() {
	for _, machine := range i.machines {
		machine.Delete()
	}
	for _, machine := range i.machines {
		awaitUnlessStuck(i.World, func() infrav1.Object { return machine.Infra() }, func() bool { return machine.Infra() == nil })
	}
	i.machines = nil
}

func (i *imageTrial) cloneOnTwoHosts() {
	for _, host := range i.hosts {
		i.newMachine([]string{host})
	}
	var wanted []string
	for n, machine := range i.machines {
		vm, runs := i.awaitVM(machine)
		if !runs {
			return
		}
		if wanted = append(wanted, machine.ID()); vm.Host != i.hosts[n] {
			i.T.Errorf("VM %s runs on %s, and not on %s", machine.ID(), vm.Host, i.hosts[n])
		}
	}
	var places []string
	for _, c := range i.image.Get().Spec.Claim.Copies {
		template, err := i.VM(c.ID)
		if wanted, places = append(wanted, c.ID), append(places, template.Host); err != nil || template.Config["template"] != "1" {
			i.T.Errorf("VM %s is no template: %v %v", c.ID, template, err)
		}
	}
	if slices.Sort(places); (i.shared && len(places) != 1) || (!i.shared && !slices.Equal(places, i.hosts)) {
		i.T.Errorf("the machines are on %v, and the templates on %v", i.hosts, places)
	}
	if downloads := i.CallsLike("download-url"); downloads != len(places) {
		i.T.Errorf("%d downloads for %d templates", downloads, len(places))
	}
	held := i.target.Held()
	if slices.ContainsFunc(held, func(h sim.Instance) bool { return h.State != "iso" && !slices.Contains(wanted, h.ID) }) {
		i.T.Errorf("the machines and the templates are %v, and the server holds %v", wanted, held)
	}
	i.T.Logf("machines run on %v, from the copies %s", i.hosts, i.image.Get().Status.Summary)
}

func (i *imageTrial) awaitRefusal() {
	i.newMachine(i.hosts[:1])
	ready := func() metav1.Condition { return world.Condition(i.image.Get(), infrav1.ReadyCondition) }
	if !i.awaitImage(func() bool {
		return ready().Reason == infrav1.ImportFailedReason || ready().Status == metav1.ConditionTrue && i.CallsLike("/template") > 0
	}) {
		return
	}
	right := strings.ToLower(i.env("PROXMOX_IMAGE_CHECKSUM"))
	// The wrong sum is a SHA-256 sum, so Proxmox computes that.
	if message := ready().Message; !strings.Contains(message, "not spec.checksum") || (len(right) < 128 && !strings.Contains(message, right)) {
		i.T.Errorf("the image does not name the file's checksum: %s", message)
	}
	i.T.Log(ready().Message)
}

func (i *imageTrial) awaitFirstCall() {
	i.newMachine(i.hosts[:1])
	i.awaitImage(func() bool { return i.CallsLike("") > 0 })
}
