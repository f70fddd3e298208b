package faults_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/overlay"
	"github.com/nodeyard/nodeyard/test/support/world"
)

// The campaign for images has schedules of its own, since an image's life is not a machine's. In each, faults strike
// the image controller's operations at random, while users, strangers and hosts act at random times.

var imageSeed = flag.Int64("image-seed", -1, "Play only this schedule of the campaign for images, and print what happens.")

// schedulesForEachOfImages is how many of the machines' schedules there are for each of these.
const schedulesForEachOfImages = 25

// imageIDs are few, so that strangers and late calls meet them.
var imageIDs = infrav1.ProxmoxVMIDRange{Start: 800, End: 807}

type imageRun struct {
	*world.World
	proxmox  *world.Proxmox
	cluster  world.Cluster
	image    world.Image
	random   *rand.Rand
	machines []world.Machine
	later    []deferred
	// strangers are the VMIDs that they have.
	strangers map[int]bool
	// holder names the image, and promised are the templates that were usable while it did.
	holder   *infrav1.ProxmoxMachineTemplate
	promised map[int]bool
	// mayRepeat is true once there was a cause for a second download to one host.
	mayRepeat bool
	began     time.Time

	mu sync.Mutex
	// rate is the share of operations that a fault strikes, and landing is when the last late call arrives.
	rate       float64
	fates      *rand.Rand
	landing    time.Time
	handsOff   bool
	violations []string
	hits       map[string]int
}

var imageEvents = map[string]func(*imageRun){
	"add-machine": func(r *imageRun) {
		if !r.imageGone() {
			r.machines = append(r.machines, r.cluster.NewMachine(fmt.Sprint("worker-", len(r.machines)), world.FromImage(r.image.Key.Name)))
		}
	},
	"delete-machines": (*imageRun).deleteMachines,
	"delete-image":    (*imageRun).deleteImage,
	"name-late": func(r *imageRun) {
		r.unname()
		r.deleteMachines()
		r.pass(2 * time.Minute)
		r.SetCacheLag(20 * time.Second)
		r.deleteImage()
		r.pass(10 * time.Second)
		r.name()
		r.pass(time.Minute)
		r.SetCacheLag(world.CacheLag)
	},
	"name":        (*imageRun).name,
	"unname":      (*imageRun).unname,
	"restart":     func(r *imageRun) { r.Restart() },
	"wipe-status": (*imageRun).wipeStatus,
	"move":        (*imageRun).move,
	"stranger":    (*imageRun).strangerTakesAnID,
	"host-dies":   func(r *imageRun) { host := r.anyHost(); r.forAWhile(func(on bool) { r.proxmox.SetHostDown(host, on) }) },
	"no-quorum": func(r *imageRun) {
		host := r.anyHost()
		r.forAWhile(func(on bool) { r.proxmox.SetHostIsolated(host, on) })
	},
	"storage-full": func(r *imageRun) {
		at := r.random.IntN(3)
		r.siteForAWhile(func(s *simproxmox.Site, on bool) { s.Storages[at].Full = on })
	},
	"storage-locked": func(r *imageRun) {
		r.siteForAWhile(func(s *simproxmox.Site, on bool) {
			for _, storage := range s.Storages {
				storage.Busy = on
			}
		})
	},
	"wrong-file": func(r *imageRun) {
		r.siteForAWhile(func(s *simproxmox.Site, on bool) {
			s.Images[simproxmox.DefaultImageURL].Content = simproxmox.DefaultImageURL + map[bool]string{true: " changed"}[on]
		})
	},
	"task-fails": func(r *imageRun) {
		tasks := []string{simproxmox.TaskDownload, simproxmox.TaskCreate, simproxmox.TaskConfig, simproxmox.TaskTemplate, simproxmox.TaskDeleteVolume, simproxmox.TaskDestroy}
		fault := simproxmox.Fault{Task: tasks[r.random.IntN(len(tasks))], Exit: "it broke", Midway: r.random.IntN(3) == 0}
		r.siteForAWhile(func(s *simproxmox.Site, on bool) { s.Faults = map[bool][]simproxmox.Fault{true: {fault}}[on] })
	},
}

func playImages(t *testing.T, seed uint64) *imageRun {
	t.Helper()
	r := &imageRun{
		random: rand.New(rand.NewPCG(seed, 1)), fates: rand.New(rand.NewPCG(seed, 2)),
		strangers: map[int]bool{}, promised: map[int]bool{}, hits: map[string]int{},
	}
	rigs := []string{"proxmox", "proxmox-8-phrase-only", "proxmox-no-text", "proxmox-pool-token"}
	r.proxmox = world.Rigs[rigs[seed%uint64(len(rigs))]](40).(*world.Proxmox)
	r.proxmox.Site.Grant(simproxmox.PoolToken, simproxmox.ImageACLs()...)
	r.proxmox.Site.Delays.Download = 30 * time.Second
	chooseURLs(r.proxmox, seed)
	witnessed := world.Try(t, r.proxmox, func(w *world.World) {
		r.World, r.began = w, time.Now()
		w.Shuffle(seed)
		r.cluster = w.ReadyCluster()
		r.setRate([]float64{0.03, 0.15, 0.3}[r.random.IntN(3)])
		w.Supervise(r.strike)
		storage := []string{simproxmox.LocalDiskStorage, simproxmox.SharedStorage}[r.random.IntN(2)]
		r.image = r.cluster.NewImage("ubuntu", storage, func(s *infrav1.ProxmoxImageSettings) { s.VMIDRange = &imageIDs })
		names := slices.Sorted(maps.Keys(imageEvents))
		imageEvents["add-machine"](r)
		for range 2 + r.random.IntN(8) {
			r.pass(time.Duration(r.random.ExpFloat64() * float64(90*time.Second)))
			name := names[r.random.IntN(len(names))]
			r.hit(name)
			imageEvents[name](r)
		}
		r.requireGoodEnd()
		if *imageSeed >= 0 {
			t.Log(w.Describe())
		}
	})
	r.violations = append(witnessed, r.violations...)
	return r
}

func (r *imageRun) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func (r *imageRun) setRate(rate float64) { r.locked(func() { r.rate = rate }) }

func (r *imageRun) hit(what string) {
	r.locked(func() { r.hits[what]++ })
	r.trace("%s", what)
}

func (r *imageRun) trace(format string, args ...any) {
	if *imageSeed >= 0 {
		r.T.Logf("%10s "+format, append([]any{time.Since(r.began).Round(time.Millisecond)}, args...)...)
	}
}

func (r *imageRun) require(holds bool, format string, args ...any) {
	r.locked(func() {
		if !holds && len(r.violations) == 0 {
			r.violations = append(r.violations, fmt.Sprintf(format, args...))
			r.trace("VIOLATION")
		}
	})
}

// strike runs in the manager's goroutines.
func (r *imageRun) strike(op world.Operation) (fault world.Fault) {
	if op.Actor.Controller != world.Images {
		return fault
	}
	var name string
	var handsOff bool
	r.locked(func() {
		if handsOff = r.handsOff; r.fates.Float64() >= r.rate || (op.Read && r.fates.IntN(4) > 0) {
			return
		}
		fates := map[string]world.Fault{"drop": {Drop: true}, "lose-reply": {LoseReply: true}, "crash": {Crash: true}, "crash-before": {Crash: true, Drop: true}}
		if op.Backend && !op.Read {
			fates["late"] = world.Fault{Late: time.Duration(1+r.fates.IntN(230)) * time.Second}
			fates["proxy"] = world.Fault{Status: http.StatusBadGateway, LoseReply: true}
		}
		name = slices.Sorted(maps.Keys(fates))[r.fates.IntN(len(fates))]
		if fault = fates[name]; time.Now().Add(fault.Late).After(r.landing) {
			r.landing = time.Now().Add(fault.Late)
		}
	})
	if !op.Read {
		r.trace("  %s", op.What)
	}
	if op.Backend && !op.Read {
		r.require(!handsOff, "%s was sent during a move", op.What)
		if name != "" {
			what, _, _ := strings.Cut(op.What, "/content/")
			r.hit(name + " " + strings.NewReplacer("/local", "", "/shared", "").Replace(what))
		}
	}
	return fault
}

func (r *imageRun) imageGone() bool { return r.image.Get() == nil }

func (r *imageRun) copies() []infrav1.ImageCopy {
	if image := r.image.Get(); image != nil && image.Spec.Claim != nil {
		return image.Spec.Claim.Copies
	}
	return nil
}

func (r *imageRun) anyHost() string {
	if copies := r.copies(); len(copies) > 0 {
		return copies[r.random.IntN(len(copies))].Host
	}
	return "pve1"
}

func (r *imageRun) forAWhile(set func(on bool)) {
	r.mayRepeat = true
	set(true)
	r.later = append(r.later, deferred{time.Now().Add(time.Duration(10+r.random.IntN(600)) * time.Second), func() { set(false) }})
}

func (r *imageRun) siteForAWhile(set func(*simproxmox.Site, bool)) {
	r.forAWhile(func(on bool) { r.proxmox.Edit(func(site *simproxmox.Site) { set(site, on) }) })
}

func (r *imageRun) deleteMachines() {
	for _, m := range r.machines {
		if m.Infra() != nil {
			m.Delete()
		}
	}
}

func (r *imageRun) deleteImage() {
	if r.mayRepeat = true; !r.imageGone() {
		r.image.Delete()
	}
}

func (r *imageRun) wipeStatus() {
	if image := r.image.Get(); image != nil {
		image.Status = infrav1.ImageStatus{}
		_ = r.Kube.Status().Update(r.T.Context(), image) // The manager may have been quicker.
	}
}

func (r *imageRun) name() {
	if r.holder == nil {
		r.holder = &infrav1.ProxmoxMachineTemplate{ObjectMeta: metav1.ObjectMeta{Namespace: r.image.Key.Namespace, Name: "holder"}}
		r.holder.Spec.Template.Spec.ImageRef = &infrav1.ImageReference{Name: r.image.Key.Name}
		r.Must(r.Kube.Create(r.T.Context(), r.holder))
		r.check()
	}
}

func (r *imageRun) unname() {
	if r.holder != nil {
		r.Must(r.Kube.Delete(r.T.Context(), r.holder))
		r.holder, r.promised = nil, map[int]bool{}
	}
}

// move does as clusterctl does, and keeps the new cluster paused for a while.
func (r *imageRun) move() {
	r.cluster.SetPaused(true)
	// A request that was confirmed before the pause may still be on its way, and the cache must show the pause.
	r.pass(time.Minute)
	if !r.await(time.Hour, func() bool {
		return r.imageGone() || !metav1.HasAnnotation(r.image.Get().ObjectMeta, clusterctlv1.BlockMoveAnnotation)
	}) {
		r.require(false, "the image never lets a move go on")
	}
	r.locked(func() { r.handsOff = true })
	r.RestoreFrom(r.Objects())
	r.Restart()
	r.pass(2 * time.Minute)
	r.locked(func() { r.handsOff = false })
	r.cluster.SetPaused(false)
	r.cluster.EditCluster(func(c *clusterv1.Cluster) { c.Status.Initialization.InfrastructureProvisioned = new(true) })
}

// strangerTakesAnID prefers one that the image has claimed.
func (r *imageRun) strangerTakesAnID() {
	wanted := []int{int(imageIDs.Start) + r.random.IntN(4)}
	for _, c := range r.copies() {
		wanted = append([]int{world.VMID(c.ID)}, wanted...)
	}
	for _, id := range wanted {
		if _, taken := r.proxmox.VM(id); !taken && len(r.strangers) < 3 {
			r.giveToStranger(id)
			return
		}
	}
}

func (r *imageRun) giveToStranger(id int) {
	r.proxmox.CreateVM(simproxmox.VMSpec{VMID: id, Name: "theirs", Pool: simproxmox.DefaultPool})
	r.strangers[id] = true
}

func (r *imageRun) pass(d time.Duration) { r.await(d, func() bool { return false }) }

func (r *imageRun) await(limit time.Duration, done func() bool) bool {
	for start := time.Now(); time.Since(start) < limit; r.Pass(max(2*time.Second, time.Since(start)/30)) {
		r.later = slices.DeleteFunc(r.later, func(d deferred) bool {
			due := !d.due.After(time.Now())
			if due {
				d.do()
			}
			return due
		})
		if r.check(); done() {
			return true
		}
	}
	return false
}

// check has the rules that hold at all times. The simulator's witness has the others.
func (r *imageRun) check() {
	copies := r.copies()
	for _, held := range r.proxmox.Held() {
		id := world.VMID(held.ID)
		if held.State == "import" || (id >= int(imageIDs.Start) && held.Mark != "") {
			claimed := slices.ContainsFunc(copies, func(c infrav1.ImageCopy) bool {
				return c.ID == held.ID || (c.File != "" && strings.HasSuffix(held.ID, c.File))
			})
			r.require(claimed, "no claim leads to %s", held.ID)
		}
	}
	for _, c := range copies {
		id := world.VMID(c.ID)
		if c.Usable() && r.holder != nil {
			r.promised[id] = true
		}
		// The moment after a destruction is when a second one would do harm.
		if _, exists := r.proxmox.VM(id); c.Removing && c.Taken && !exists && len(r.strangers) < 3 {
			r.giveToStranger(id)
		}
	}
	for id := range r.promised {
		vm, _ := r.proxmox.VM(id)
		r.require(vm.Config["scsi0"] != "", "the template %d was removed while a machine template named its image", id)
	}
	for id := range r.strangers {
		vm, _ := r.proxmox.VM(id)
		r.require(vm.Config["name"] == "theirs", "the stranger's VM %d is gone", id)
	}
}

// clearUpStubs does what only root can for the tasks that Proxmox could not clean up after.
func (r *imageRun) clearUpStubs() {
	var stubs []int
	r.proxmox.Edit(func(site *simproxmox.Site) {
		for id, vm := range site.VMs {
			atWork := slices.ContainsFunc(site.Tasks, func(t *simproxmox.Task) bool { return t.VMID == id })
			if !atWork && id < simproxmox.DefaultTemplateID && (vm.Config["lock"] != "" || vm.Pool == "") {
				stubs = append(stubs, id)
			}
		}
	})
	for _, id := range slices.Sorted(slices.Values(stubs)) {
		r.trace("an admin destroys the stub %d", id)
		r.proxmox.DestroyVM(id)
	}
}

// requireGoodEnd has an image that is still there serve a machine, and then go with all that is its own.
func (r *imageRun) requireGoodEnd() {
	r.await(time.Hour, func() bool { return len(r.later) == 0 })
	rate := r.rate
	r.setRate(0)
	if image := r.image.Get(); image != nil && image.DeletionTimestamp.IsZero() {
		imageEvents["add-machine"](r)
		last := r.machines[len(r.machines)-1]
		r.require(r.await(patience, func() bool { r.clearUpStubs(); return last.Ready().Reason == infrav1.ReadyReason }), "no machine comes up: %s", last.Ready().Message)
	}
	downloads := map[string]int{}
	for _, download := range r.proxmox.Downloads() {
		downloads[download.Host]++
		r.require(r.mayRepeat || downloads[download.Host] == 1, "%s downloaded the image twice", download.Host)
	}

	r.unname()
	r.deleteMachines()
	r.deleteImage()
	r.setRate(rate)
	r.await(20*time.Minute, r.imageGone)
	r.setRate(0)
	if !r.await(patience, func() bool { r.clearUpStubs(); return r.imageGone() }) {
		r.require(false, "the image never goes: %s", world.Condition(r.image.Get(), infrav1.ReadyCondition).Message)
	}
	var landing time.Time
	r.locked(func() { landing = r.landing })
	r.pass(max(time.Until(landing), 0) + time.Minute)
	for id := int(imageIDs.Start); id <= int(imageIDs.End); id++ {
		for _, held := range r.proxmox.Held() {
			left := held.ID == strconv.Itoa(id) || strings.Contains(held.ID, fmt.Sprintf("-%d-disk-", id))
			r.require(!left || r.strangers[id], "%s is left", held.ID)
		}
	}
}

func TestImageCampaign(t *testing.T) {
	first, count := *firstSeed, *schedules/schedulesForEachOfImages
	if *imageSeed >= 0 {
		first, count = uint64(*imageSeed), 1
	}
	hits, failed := map[string]int{}, int64(0)
	for seed := first; seed < first+count && failed < *failures; seed++ {
		r := playImages(t, seed)
		for what, n := range r.hits {
			hits[what] += n
		}
		if len(r.violations) > 0 {
			failed++
			t.Errorf("%s %d: %s\nTo see it:\n  go test ./test/faults -run ImageCampaign -v -image-seed %[2]d", failurePrefix, seed, strings.Join(r.violations, "; "))
		}
	}
	t.Logf("Of %d schedules from seed %d, %d broke a rule. The hits: %v", count, first, failed, hits)
	if *schedules < fullCampaign || t.Failed() {
		return
	}
	for _, fate := range []string{"drop", "lose-reply", "crash", "crash-before", "late", "proxy"} {
		for _, call := range []string{"POST storage/download-url", "POST qemu", "PUT qemu/config", "POST qemu/config", "POST qemu/template", "DELETE storage", "DELETE qemu"} {
			if hits[fate+" "+call] == 0 {
				t.Errorf("%s never struck %s", fate, call)
			}
		}
	}
}

var imageSafeguards = map[string][]overlay.Cut{
	"a call is recorded first":     {unrecordedCall},
	"the settle time":              safeguards["the settle time"],
	"hands off during a move":      safeguards["hands off during a move"],
	"a file goes with its copy":    {cut("drivers/proxmox/image_remove.go", "\tcase c.stored:", "\tcase false:")},
	"freeing the disk first":       {cut("drivers/proxmox/image_remove.go", "case freeFirst:", "case freeFirst && false:")},
	"the disk of a killed import":  {cut("drivers/proxmox/image_remove.go", "len(doomed) == 0 && ", "false && ")},
	"the look past the cache":      {cut("controller/image/copies.go", "t.readUsers(ctx, t.Live)", "t.readUsers(ctx, t.Client)")},
	"the finalizer waits for them": {cut("lifecycle/image/decide.go", " && len(claim.Copies) == 0", "")},
}

// Without -sabotage this only checks that the cuts still fit the source.
func TestTheImageCampaignMissesNoSafeguard(t *testing.T) {
	for name, cuts := range imageSafeguards {
		t.Run(name, func(t *testing.T) {
			path := overlay.Of(t, cuts).Write(t)
			if !*sabotage {
				return
			}
			output, err := exec.CommandContext(t.Context(), "go", "test", "-overlay", path, "-vet=off", "-count=1", "-timeout", "1h",
				"-run", "^TestImageCampaign$", ".", "-failures", "1", "-schedules", "9999").CombinedOutput()
			_, caught, found := strings.Cut(string(output), failurePrefix)
			if err == nil || !found {
				t.Fatalf("no rule was seen to be broken: %v\n%s", err, output)
			}
			caught, _, _ = strings.Cut(caught, "\n")
			t.Logf("caught at seed%s", caught)
		})
	}
}
