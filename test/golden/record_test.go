// Package golden_test holds today's code to what earlier releases stored. Each folder under testdata was
// written by that release's own code, which ran this file: see docs/develop/testing.md.
package golden_test

import (
	"encoding/json"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
	simhivelocity "github.com/nodeyard/nodeyard/internal/sandbox/sim/hivelocity"
	simkubemark "github.com/nodeyard/nodeyard/internal/sandbox/sim/kubemark"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/test/support/planrig"
	"github.com/nodeyard/nodeyard/test/support/world"
)

var recordInto = flag.String("record", "", "A new folder into which TestRecord writes what this code stores.")

func TestRecord(t *testing.T) {
	if *recordInto == "" {
		t.Skip("this only writes a release's golden files, when it is given -record")
	}
	must(t, os.Mkdir(*recordInto, 0o755))
	write := func(name string, lines []string) {
		must(t, os.WriteFile(filepath.Join(*recordInto, name), []byte(strings.Join(lines, "\n")+"\n"), 0o644))
	}
	write("keys.txt", storedKeys())
	write("calls.txt", callNames(t))
	write("names.txt", storedNames(t))
	for _, name := range rigs {
		var lines []string
		for _, s := range life(t, name) {
			lines = append(lines, string(encode(t, s)))
		}
		write(name+".jsonl", lines)
	}
	var lines []string
	for _, p := range syncedPools(t) {
		lines = append(lines, string(encode(t, p)))
	}
	write("pools.jsonl", lines)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func encode(t *testing.T, value any) json.RawMessage {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	return text
}

func sorted(lines []string) []string { return slices.Compact(slices.Sorted(slices.Values(lines))) }

// storedKeys has a line such as "machine spec.claim.reboot.stage string" for each key of what is stored.
func storedKeys() []string {
	var (
		lines []string
		walk  func(path string, of reflect.Type)
	)
	walk = func(path string, of reflect.Type) {
		switch {
		case of.Kind() == reflect.Pointer:
			walk(path, of.Elem())
		case of.Kind() == reflect.Slice:
			walk(path+"[]", of.Elem())
		case of.Name() == "Time":
			lines = append(lines, path+" time")
		case of.Name() == "Duration":
			lines = append(lines, path+" duration")
		case of.Kind() == reflect.Struct:
			for field := range of.Fields() {
				if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key == "" {
					walk(path, field.Type)
				} else if key != "-" {
					walk(path+"."+key, field.Type)
				}
			}
		default:
			lines = append(lines, path+" "+of.Kind().String())
		}
	}
	walk("machine spec.claim", reflect.TypeFor[infrav1.MachineClaim]())
	walk("cluster spec.claim", reflect.TypeFor[infrav1.ClusterClaim]())
	walk("image spec.claim", reflect.TypeFor[infrav1.ImageClaim]())
	walk("kepthost spec", reflect.TypeFor[infrav1.KeptHostSpec]())
	// That is a machine's claim.
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "kepthost spec.claim.") })
	walk("reservation spec", reflect.TypeFor[infrav1.NodeyardReservationSpec]())
	return sorted(lines)
}

// inspect visits the product's source under some folders.
func inspect(t *testing.T, visit func(folder string, node ast.Node), folders ...string) {
	t.Helper()
	for _, folder := range folders {
		must(t, filepath.WalkDir(filepath.Join("../..", folder), func(path string, _ fs.DirEntry, err error) error {
			// The example back end is not shipped, so nobody has stored anything of it.
			if filepath.Base(path) == "example" {
				return fs.SkipDir
			}
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			if err != nil {
				return err
			}
			for node := range ast.Preorder(file) {
				visit(filepath.Base(filepath.Dir(path)), node)
			}
			return nil
		}))
	}
}

// textOf is empty for all but a string literal.
func textOf(node ast.Node) string {
	if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
		text, _ := strconv.Unquote(literal.Value)
		return text
	}
	return ""
}

// constants returns the texts that a declaration gives to names of some form.
func constants(node ast.Node, form *regexp.Regexp) (texts []string) {
	if spec, ok := node.(*ast.ValueSpec); ok {
		for i, value := range spec.Values {
			if form.MatchString(spec.Names[i].Name) && textOf(value) != "" {
				texts = append(texts, textOf(value))
			}
		}
	}
	return texts
}

// callNames has a line such as "maas deploy" for each constant callXxx of a driver, and for each other
// name of a call that is recorded in the claim.
func callNames(t *testing.T) []string {
	t.Helper()
	var lines []string
	form := regexp.MustCompile(`^call[A-Z]`)
	inspect(t, func(driver string, node ast.Node) {
		for _, name := range append(constants(node, form), recordedName(node)) {
			if name != "" {
				lines = append(lines, driver+" "+name)
			}
		}
	}, "internal/drivers")
	return sorted(lines)
}

// recordedName is empty for all but a driver.Call that spells its name out, and is not repeatable.
func recordedName(node ast.Node) string {
	literal, ok := node.(*ast.CompositeLit)
	if !ok {
		return ""
	}
	fields := map[string]ast.Expr{}
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			if key, ok := pair.Key.(*ast.Ident); ok {
				fields[key.Name] = pair.Value
			}
		}
	}
	if fields["Do"] == nil || fields["Repeatable"] != nil {
		return ""
	}
	return textOf(fields["Name"])
}

// storedNames are the finalizers, labels, annotations, tags and prefixes that the source spells out.
// They include those that no recorded life comes upon.
func storedNames(t *testing.T) []string {
	t.Helper()
	var lines []string
	named, ours := regexp.MustCompile(`(Finalizer|Tag|Annotation|Label|Prefix)$`), regexp.MustCompile(`^nodeyard(-|\.io/)[-a-z]*$`)
	inspect(t, func(folder string, node ast.Node) {
		for _, name := range constants(node, named) {
			if strings.Contains(name, "nodeyard") || strings.HasSuffix(name, ".infrastructure.cluster.x-k8s.io") || folder == "hivelocity" {
				lines = append(lines, name)
			}
		}
		if text := textOf(node); ours.MatchString(text) && strings.Contains(text, "/") {
			lines = append(lines, text)
		}
	}, "api", "internal/driver", "internal/drivers", "internal/claims", "internal/controller", "internal/pool", "internal/tools/takeover")
	return sorted(lines)
}

var rigs = []string{"hivelocity", "kubemark", "kubemark-in-process", "maas", "proxmox"}

// newRig has Proxmox take the longest way to a VM, so that it makes every kind of call.
func newRig(name string) world.Rig {
	rig := world.Rigs[name](3)
	if p, is := rig.(*world.Proxmox); is {
		p.Machine.Disks.AdditionalVolumes = []infrav1.ProxmoxDataDisk{{ProxmoxDisk: infrav1.ProxmoxDisk{Disk: "scsi1", SizeGB: 10}}}
		p.Machine.Storage, p.Machine.ISOStorage, p.Machine.AllowedNodes = simproxmox.LocalDiskStorage, simproxmox.LocalISOStorage, []string{"pve2", "pve3"}
	}
	return rig
}

// atRest is the Call of the snapshot in which none is in flight.
const atRest = "none"

// snapshot is all that is stored at one moment of a life, in Kubernetes and on the back end.
type snapshot struct {
	Call    string
	Time    time.Time
	Objects []storedObject
	Nodes   []corev1.Node
	Site    json.RawMessage
}

type storedObject struct {
	APIVersion, Kind string
	Object           json.RawMessage
}

func siteOf(t *testing.T, rig world.Rig) (text json.RawMessage) {
	t.Helper()
	switch rig := rig.(type) {
	case *world.Maas:
		rig.Edit(func(site *simmaas.Site) { text = encode(t, site) })
	case *world.Proxmox:
		rig.Edit(func(site *simproxmox.Site) { text = encode(t, site) })
	case *world.Hivelocity:
		rig.Edit(func(site *simhivelocity.Site) { text = encode(t, site) })
	case *world.Kubemark:
		rig.Edit(func(site *simkubemark.Cluster) { text = encode(t, site) })
	}
	return text
}

func take(w *world.World, call string) snapshot {
	var nodes corev1.NodeList
	w.Must(w.Workload.List(w.T.Context(), &nodes))
	s := snapshot{Call: call, Time: time.Now().UTC(), Nodes: nodes.Items, Site: siteOf(w.T, w.Rig)}
	objects := w.Objects()
	slices.SortFunc(objects, func(a, b client.Object) int { return strings.Compare(string(a.GetUID()), string(b.GetUID())) })
	for _, object := range objects {
		kind, err := w.Kube.GroupVersionKindFor(object)
		w.Must(err)
		s.Objects = append(s.Objects, storedObject{kind.GroupVersion().String(), kind.Kind, encode(w.T, object)})
	}
	return s
}

// life has a machine fail on one instance, run on a second, reboot and go, beside one whose Node never
// comes. It returns the two at rest, and for each name of a call the last moment with it in flight.
func life(t *testing.T, rig string) []snapshot {
	t.Helper()
	var mu sync.Mutex
	byCall := map[string]snapshot{}
	world.Run(t, newRig(rig), func(w *world.World) {
		w.Inject(func(world.Write) world.Fault {
			return world.Fault{Before: func() {
				mu.Lock()
				defer mu.Unlock()
				for _, object := range w.Objects() {
					if holder, is := object.(infrav1.Object); is && object.GetName() != "unjoined" && holder.GetClaim() != nil && holder.GetClaim().CallInFlight != nil {
						byCall[holder.GetClaim().CallInFlight.Name] = take(w, holder.GetClaim().CallInFlight.Name)
					}
				}
			}}
		})
		w.Rig.FailNext(1, "the disk is bad")
		cluster := w.ReadyCluster()
		machine := cluster.NewMachine("cp").AwaitLinked()
		machine.Reboot()
		w.Rig.FailNext(0, "")
		w.SetNodesJoin(w.Rig.Backend().Name == "kubemark")
		unjoined := cluster.NewMachine("unjoined").AwaitRunning()
		w.Pass(w.SettleTime())
		rest := take(w, atRest)
		unjoined.Delete().AwaitGone()
		unjoined.DeleteOwner()
		machine.Delete().AwaitGone()
		cluster.Delete()
		byCall[atRest] = rest
	})
	return slices.SortedFunc(maps.Values(byCall), func(a, b snapshot) int { return a.Time.Compare(b.Time)*2 + strings.Compare(a.Call, b.Call) })
}

// syncedPool is a pool with all that its cluster holds.
type syncedPool struct {
	Platform configv1.PlatformType
	Region   string
	Answer   poolv1.CloudAnswer
	Pool     *poolv1.RemoteMachinePool
	Objects  []storedObject
}

// syncedPools give every key of a mark a value. The cluster on GCP is so old that it needs a name lease.
func syncedPools(t *testing.T) (all []syncedPool) {
	t.Helper()
	const shared = "labels: {team: a}, machineLabels: {rack: b}, taints: [{key: dedicated, value: a, effect: NoSchedule}], "
	note := func(r *planrig.Rig, region string, p *poolv1.RemoteMachinePool) {
		synced := syncedPool{Platform: r.Infrastructure.PlatformStatus.Type, Region: region, Answer: r.Answer, Pool: p}
		for _, object := range r.Objects {
			synced.Objects = append(synced.Objects, storedObject{pool.KindOf(object).GroupVersion().String(), pool.KindOf(object).Kind, encode(t, object)})
		}
		all = append(all, synced)
	}

	r := planrig.New(t, configv1.AWSPlatformType, "c", "us-east-1")
	r.Answer.Zones = []string{"a", "b"}
	p := r.Pool("discovered", shared+"autoscaling: {minReplicas: 2, maxReplicas: 4}, platform: {aws: {type: large, rootVolume: {size: 1, type: gp3}}}")
	r.Sync(p)
	note(r, "us-east-1", p)

	r = planrig.New(t, configv1.GCPPlatformType, "c", "us-east1")
	r.AddSet("c-w-b", 1, "{kind: GCPMachineProviderSpec, machineType: large, region: us-east1, zone: us-east1-b}")
	p = r.Pool("grown", shared+"replicas: 2, platform: {gcp: {type: large, zones: [us-east1-b]}}")
	r.Sync(p)
	p.Spec.Platform.GCP.Zones = append(p.Spec.Platform.GCP.Zones, "us-east1-c")
	r.Sync(p)
	note(r, "us-east1", p)
	return all
}
