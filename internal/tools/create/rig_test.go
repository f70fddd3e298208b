package create

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	kubetesting "k8s.io/client-go/testing"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	simmaas "github.com/nodeyard/nodeyard/internal/sandbox/sim/maas"
	simproxmox "github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
	"github.com/nodeyard/nodeyard/internal/tools/diagnostics"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
	"github.com/nodeyard/nodeyard/internal/tools/pivot"
	"github.com/nodeyard/nodeyard/internal/tools/prepare/credentials"
)

const (
	addresses = "198.18.64.20-198.18.64.40"
	ubuntuSum = "1111111111111111111111111111111111111111111111111111111111111111"
)

// rig is a user's computer, with simulators for the sites and stand-ins for the management clusters. Nothing is dialled.
type rig struct {
	*testing.T
	home    string
	proxmox *simproxmox.Simulator
	maas    *simmaas.Simulator
	// web has the files of Ubuntu's server, by URL.
	web map[string]string

	// clusters are by server. One that is missing does not answer, and one that is nil lacks Nodeyard.
	clusters map[string]*standIn
	// stages are those of the bootstrap clusters, by directory.
	stages map[string]pivot.Stage
	// realDoctor is false where the test is not about what doctor finds, since doctor takes its time.
	realDoctor bool
	// before is called at each step that could be cut short. Its error is the step's.
	before func(step string) error
	steps  []string
	vmid   int
	// architectures are those for which the registry was last checked.
	architectures []string

	// answers are typed one after the other. Once they are used up, there is no terminal.
	answers []string
	output  strings.Builder
}

func newRig(t *testing.T, backends ...credentials.Backend) *rig {
	t.Helper()
	r := &rig{T: t, home: t.TempDir(), clusters: map[string]*standIn{}, stages: map[string]pivot.Stage{}, vmid: 500, web: map[string]string{
		UbuntuMirror + "/releases/noble/release/unpacked/build-info.txt": "serial=20990101.1\nsuite=noble\n",
		UbuntuMirror + "/releases/noble/release-20990101.1/SHA256SUMS":   strings.Repeat("2", 64) + " *" + ubuntuFile + ".manifest\n" + ubuntuSum + " *" + ubuntuFile + "\n",
	}}
	for name, value := range map[string]string{"HOME": r.home, "XDG_CONFIG_HOME": filepath.Join(r.home, "config"), "XDG_STATE_HOME": filepath.Join(r.home, "state"), "KUBECONFIG": os.DevNull} {
		t.Setenv(name, value)
	}
	t.Chdir(r.home)
	pve, metal := simproxmox.NewSite(3), simmaas.NewSite(6)
	pve.Delays, metal.Quirks.ListDelay = simproxmox.Delays{}, 0
	r.proxmox, r.maas = simproxmox.Start(pve, sim.Options{}), simmaas.Start(metal, sim.Options{})
	t.Cleanup(r.proxmox.Close)
	t.Cleanup(r.maas.Close)
	r.proxmox.Edit(func(site *simproxmox.Site) {
		// What an image needs beyond a template.
		acls := site.Account(simproxmox.PoolToken.ID).ACLs
		for i, acl := range acls {
			acls[i].Privileges = append(acl.Privileges, map[string][]string{"/pool/kubernetes": {"VM.Clone", "VM.Config.HWType"}, "/nodes": {"Sys.AccessNetwork"}}[acl.Path]...)
		}
	})
	for _, backend := range backends {
		r.prepare(backend, map[credentials.Backend]credentials.Site{
			credentials.Proxmox: {Pool: "kubernetes", Storage: "local-lvm", ISOStorage: "local", ImportStorage: "local", Bridge: "vmbr0"},
			credentials.MAAS:    {Pool: "default"},
		}[backend])
	}
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatalf("%v\n%s", err, &r.output)
	}
}

func (r *rig) prepare(backend credentials.Backend, site credentials.Site) {
	data := map[string]string{"url": "https://pve1.test:8006,https://pve2.test:8006", "token": simproxmox.PoolToken.ID, "secret": simproxmox.PoolToken.Secret}
	if backend == credentials.MAAS {
		data = map[string]string{"MAAS_ENDPOINT": "https://maas.test/MAAS", "MAAS_API_KEY": simmaas.OperatorKey}
	}
	path, err := credentials.DefaultPath(backend)
	r.must(errors.Join(err, credentials.File{Backend: backend, Data: data, Site: site}.Save(path)))
}

func (r *rig) RoundTrip(request *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	switch content, has := r.web[request.URL.String()]; {
	case strings.HasPrefix(request.URL.Host, "pve"):
		r.proxmox.ServeHTTP(reply, request)
	case request.URL.Host == "maas.test" || request.URL.Host == "maas.localhost":
		r.maas.ServeHTTP(reply, request)
	case has:
		fmt.Fprint(reply, content)
	default:
		reply.WriteHeader(http.StatusNotFound)
	}
	if request.Method != http.MethodGet {
		r.Errorf("the command itself must only read a site, and sent %s %s", request.Method, request.URL)
	}
	return reply.Result(), nil
}

// run runs the command as if in a new process.
func (r *rig) run(o Options) error {
	r.output.Reset()
	o.Name, o.Timeout, o.User = cmp.Or(o.Name, "mine"), time.Hour, r
	o.Manager = managerenv.Manager{Environment: func(string) string { return "" }, Transport: func(*tls.Config) http.RoundTripper { return r }}
	return runWith(r.Context(), o, outside{
		runsNodeyard: func(_ context.Context, config *rest.Config) (bool, error) {
			cluster, answers := r.clusters[config.Host]
			if !answers {
				return false, errors.New("connection refused")
			}
			return cluster != nil, nil
		},
		connect: r.connect, examineFiles: r.examine,
		checkRegistry: func(_ context.Context, _ pivot.Site, registry pivot.Registry) error {
			if r.architectures = registry.Architectures; registry.Name != "registry.test/mine" {
				return errors.New("no such registry")
			}
			return nil
		},
		stageOf: func(dir string) (pivot.Stage, error) { return (&fakeBootstrap{r, dir}).Stage(), nil },
		open: func(o pivot.Options) (bootstrapCluster, error) {
			b := &fakeBootstrap{r, o.Dir}
			r.stages[o.Dir] = b.Stage()
			return b, os.MkdirAll(o.Dir, 0o700)
		},
		lookupNS: func(context.Context, string) ([]*net.NS, error) { return nil, r.step("look up the domain") },
		dial: func(_ context.Context, _, address string) (net.Conn, error) {
			r.Errorf("dialled the simulated address %s", address)
			return nil, errors.New("refused")
		},
	})
}

func (r *rig) examine(ctx context.Context, files []manifest.File, env *managerenv.Manager, namespace string) (*doctor.Report, error) {
	if r.realDoctor {
		return doctor.Files(ctx, files, env, namespace)
	}
	return &doctor.Report{}, nil
}

func (r *rig) refuses(o Options, says string) {
	r.Helper()
	if err := r.run(o); err == nil || !strings.Contains(err.Error(), says) {
		r.Errorf("want an error with %q, got %v\n%s", says, err, &r.output)
	}
}

func (r *rig) has(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if absent, negated := strings.CutPrefix(part, "!"); strings.Contains(text, absent) == negated {
			r.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func (r *rig) read(path string) string {
	r.Helper()
	content, err := os.ReadFile(filepath.Join(r.home, path))
	r.must(err)
	return string(content)
}

func (r *rig) write(path, content string) {
	path = filepath.Join(r.home, path)
	r.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)))
}

func (r *rig) edit(path, old, replacement string) {
	r.Helper()
	r.has(r.read(path), old)
	r.write(path, strings.Replace(r.read(path), old, replacement, 1))
}

func (r *rig) step(name string) error {
	r.steps = append(r.steps, name)
	if r.before == nil {
		return nil
	}
	return r.before(name)
}

// stopAt has every step of that name fail.
func (r *rig) stopAt(name string) {
	r.before = func(step string) error {
		if step == name {
			return errors.New("stopped at " + name)
		}
		return nil
	}
}

// The rig is the user.

func (r *rig) Ask(_ context.Context, q Question) (string, error) {
	if len(q.Options) == 1 {
		return q.Options[0].Value, nil
	}
	fmt.Fprintln(&r.output, q.Text, q.Options)
	for len(r.answers) > 0 {
		answer := r.answers[0]
		r.answers = r.answers[1:]
		if err := q.checkGiven(answer); err != nil {
			fmt.Fprintln(&r.output, err)
		} else {
			return answer, nil
		}
	}
	return "", errors.New("no terminal: pass " + q.Flag)
}

func (r *rig) Confirm(context.Context, string) (bool, error) { return r.step("confirm") == nil, nil }
func (r *rig) Step(text string)                              { r.Say(text) }
func (r *rig) Progress(text string)                          { r.Say(text) }
func (r *rig) Say(text string)                               { fmt.Fprintln(&r.output, text) }
func (r *rig) ShowFacts(facts []Fact)                        { fmt.Fprintln(&r.output, facts) }
func (r *rig) ShowFindings(findings diagnostics.List)        { fmt.Fprintln(&r.output, findings) }

func (r *rig) Follow(ctx context.Context, w Watch) error {
	if err := cmp.Or(w.Management.Get(ctx, w.Cluster, &clusterv1.Cluster{}), r.step("wait")); err != nil {
		return err
	}
	text, err := w.Initialized(ctx)
	r.Say(text)
	return err
}

// standIn is a management cluster. It gives each new Cluster one VM and a kubeconfig.
type standIn struct {
	client.Client
	backends []string
}

var testScheme = sync.OnceValues(managerenv.NewScheme)

func (r *rig) newStandIn(uid string) *standIn {
	around := func(name string, write func() error) error {
		if err := r.step(name); err != nil {
			return err
		}
		if err := write(); err != nil {
			return err
		}
		return r.step("the reply to " + name)
	}
	scheme, err := testScheme()
	r.must(err)
	store := fake.NewClientBuilder().WithScheme(scheme).WithObjectTracker(kubetesting.NewObjectTracker(scheme, serializer.NewCodecFactory(scheme).UniversalDecoder())).Build()
	r.must(store.Create(r.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceSystem, UID: types.UID(uid)}}))
	return &standIn{backends: []string{"proxmox", "maas"}, Client: interceptor.NewClient(store, interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, object client.Object, _ ...client.CreateOption) error {
			kind := object.GetObjectKind().GroupVersionKind().Kind
			if strings.HasSuffix(kind, "Template") {
				return c.Create(ctx, object)
			}
			return around("create "+cmp.Or(kind, "Namespace"), func() error {
				if err := c.Create(ctx, object); err != nil || kind != "Cluster" {
					return err
				}
				r.addVM(object.GetName() + "-bcdfg-hjklm")
				kubeconfig := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName() + "-kubeconfig"}, Data: map[string][]byte{"value": []byte("from " + uid)}}
				return client.IgnoreAlreadyExists(c.Create(ctx, kubeconfig))
			})
		},
	})}
}

func (r *rig) addVM(name string) {
	r.vmid++
	r.proxmox.CreateVM(simproxmox.VMSpec{VMID: r.vmid, Name: name, Pool: simproxmox.DefaultPool})
}

// vms counts how many clusters have been created, and not been deleted.
func (r *rig) vms() (count int) {
	for vmid := 501; vmid <= r.vmid; vmid++ {
		if _, exists := r.proxmox.VM(vmid); exists {
			count++
		}
	}
	return count
}

func (r *rig) destroyVMs() {
	for vmid := 501; vmid <= r.vmid; vmid++ {
		r.proxmox.DestroyVM(vmid)
	}
}

func (r *rig) wantClusters(want int) {
	r.Helper()
	if got := r.vms(); got != want {
		r.Errorf("%d clusters have machines, want %d; the steps were %q", got, want, r.steps)
	}
}

// useCluster points KUBECONFIG at a management cluster, which it makes if need be.
func (r *rig) useCluster(name string) *standIn {
	server := "https://" + name + ".test"
	r.write(name+".kubeconfig", fmt.Sprintf("{current-context: %[1]s, contexts: [{name: %[1]s, context: {cluster: a}}], clusters: [{name: a, cluster: {server: %q}}]}", name, server))
	r.Setenv("KUBECONFIG", filepath.Join(r.home, name+".kubeconfig"))
	if r.clusters[server] == nil {
		r.clusters[server] = r.newStandIn(name)
	}
	return r.clusters[server]
}

func (r *rig) connect(env managerenv.Manager, config *rest.Config) (management, error) {
	cluster := r.clusters[config.Host]
	if cluster == nil {
		return management{}, errors.New("connection refused")
	}
	return management{cluster, cluster.backends, func(ctx context.Context, files []manifest.File, namespace string) (*doctor.Report, error) {
		return r.examine(ctx, files, &env, namespace)
	}}, nil
}

// fakeBootstrap keeps to the stages of a pivot.
type fakeBootstrap struct {
	rig *rig
	dir string
}

func (b *fakeBootstrap) Stage() pivot.Stage {
	if !exists(b.dir) {
		return pivot.NotStarted
	}
	return b.rig.stages[b.dir]
}

func (b *fakeBootstrap) hasMoved() bool {
	return slices.Contains([]pivot.Stage{pivot.Moving, pivot.SelfManaged}, b.Stage())
}

func (b *fakeBootstrap) Push(context.Context, pivot.Registry) error { return b.rig.step("push") }
func (b *fakeBootstrap) BootstrapDir() string                       { return filepath.Join(b.dir, "bootstrap") }
func (b *fakeBootstrap) BootstrapKubeconfig() string                { return filepath.Join(b.dir, "kubeconfig") }
func (*fakeBootstrap) Kubeconfig(context.Context) ([]byte, error) {
	return []byte("from the pivot"), nil
}
func (*fakeBootstrap) Close() error { return nil }

func (b *fakeBootstrap) Bootstrap(context.Context) (*rest.Config, error) {
	if b.hasMoved() {
		b.rig.Error("the bootstrap cluster was reopened after the move had begun")
	}
	if b.rig.stages[b.dir] = pivot.InBootstrap; b.rig.clusters[b.dir] == nil {
		b.rig.clusters[b.dir] = b.rig.newStandIn("bootstrap")
	}
	return &rest.Config{Host: b.dir}, b.rig.step("bootstrap")
}

func (b *fakeBootstrap) Finish(context.Context) error {
	if b.Stage() == pivot.SelfManaged {
		return b.rig.step("ask the cluster")
	}
	if err := b.rig.step("install"); err != nil {
		return err
	}
	b.rig.stages[b.dir] = pivot.Moving
	delete(b.rig.clusters, b.dir)
	if err := b.rig.step("move"); err != nil {
		return err
	}
	b.rig.stages[b.dir] = pivot.SelfManaged
	return nil
}
