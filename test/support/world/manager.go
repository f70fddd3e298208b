package world

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/pflag"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/image"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/drivers/hivelocity"
	"github.com/nodeyard/nodeyard/internal/drivers/kubemark"
	"github.com/nodeyard/nodeyard/internal/manager"
	simkubemark "github.com/nodeyard/nodeyard/internal/sandbox/sim/kubemark"
	"github.com/nodeyard/nodeyard/test/support/memapi"
)

var errDead = errors.New("the manager has crashed")

// managerRun is one life of the manager. Once it is dead, nothing that it tries has any effect.
// There is no periodic resync, so a lost wake-up fails a test.
type managerRun struct {
	controllers                           *manager.Controllers
	world                                 *World
	life                                  int
	dead                                  atomic.Bool
	kill                                  context.CancelFunc
	machines, clusters, secrets           queue
	templates, remediations, certificates queue
	// These are nil for a back end that has no such controller.
	abandoned, images, hosts, keptHosts queue
	// concernedBy stands in for the host controller's watches.
	concernedBy func(context.Context, client.Object) []ctrl.Request
}

// setOptions gives the manager its defaults, and the target as its only back end.
func (w *World) setOptions() {
	entry := w.target.Backend()
	w.Options.AddFlagsFor(pflag.NewFlagSet("", pflag.PanicOnError), []manager.Backend{entry})
	w.Options.CredentialsNamespace = ManagerNamespace
	switch own := w.Options.Of(entry.Name).(type) {
	case *hivelocity.Options:
		own.URL = "https://" + Server
	case *kubemark.Options:
		own.Nodes = hollowNodes{w}
	}
}

// KubemarkOptions are the manager's in a world with a Kubemark rig. A change takes effect with Restart.
func (w *World) KubemarkOptions() *kubemark.Options {
	own, _ := w.Options.Of(kubemark.Backend.Name).(*kubemark.Options)
	return own
}

// StopManager kills the manager.
func (w *World) StopManager() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.manager != nil {
		w.manager.dead.Store(true)
		w.manager.kill()
		w.manager = nil
	}
}

// Restart kills the manager, if it runs, and starts a new one that remembers nothing.
func (w *World) Restart() {
	w.StopManager()
	ctx, kill := context.WithCancel(w.ctx)
	w.mu.Lock()
	w.lives++
	m := &managerRun{world: w, life: w.lives, kill: kill}
	w.mu.Unlock()
	controllers := manager.NewControllers(&w.Options, m.dependencies())
	m.controllers = controllers
	w.pending.Go(func() {
		<-ctx.Done()
		controllers.Close()
	})

	own, unwoken := controllers.Backends[0], func(func(ctrl.Request)) {}
	m.machines = m.newQueue(ctx, Machines, own.Machines, own.Machines.OnWake)
	if own.Clusters != nil {
		m.clusters = m.newQueue(ctx, Clusters, own.Clusters, own.Clusters.OnWake)
	}
	m.templates = m.newQueue(ctx, Templates, own.Templates, own.Templates.OnWake)
	if own.Images != nil {
		m.images = m.newQueue(ctx, Images, own.Images, own.Images.OnWake)
	}
	if own.Abandoned != nil {
		m.abandoned = m.newQueue(ctx, Abandoned, own.Abandoned, own.Abandoned.OnWake)
		defer enqueueAll(w, m.abandoned, kinds.For(&infrav1.NodeyardReservation{}, &infrav1.NodeyardReservationList{}))
	}
	if own.Hosts != nil {
		m.hosts, m.concernedBy = m.newQueue(ctx, Hosts, own.Hosts, own.Hosts.OnWake), own.Hosts.ConcernedBy
		defer m.enqueueHosts()
	}
	if own.KeptHosts != nil {
		m.keptHosts = m.newQueue(ctx, KeptHosts, own.KeptHosts, own.KeptHosts.OnWake)
		defer enqueueAll(w, m.keptHosts, kinds.KeptHost)
	}
	m.secrets = m.newQueue(ctx, Secrets, own.Credentials, unwoken)
	m.remediations = m.newQueue(ctx, Remediations, controllers.Remediations.For(manager.RebootRemediation), unwoken)
	m.certificates = m.newQueue(ctx, Certificates, controllers.Certificates, unwoken)

	w.mu.Lock()
	w.manager = m
	w.mu.Unlock()
	for _, object := range w.infraObjects() {
		w.notify(object)
	}
	m.enqueueSecrets(metav1.NamespaceAll)
	m.enqueueOthers()
}

// dependencies lead every way out through this run, where faults can strike.
func (m *managerRun) dependencies() manager.Dependencies {
	w := m.world
	cached := memapi.NewClient(w.api.cached, w.api.store, m.writeObject)
	return manager.Dependencies{
		Client: cached, Live: w.Kube, Everywhere: cached, Events: recorder{w}, Random: w.random,
		Getenv:    func(string) string { return "" },
		Transport: func(string, *tls.Config) http.RoundTripper { return m },
		Management: func(string) *rest.Config {
			return &rest.Config{Host: "https://" + Server, BearerToken: simkubemark.Token, Transport: m, QPS: -1}
		},
		Workloads: workloads{w}, WatchedWorkloads: workloads{w},
		Probe: func(context.Context, client.ObjectKey, infrav1.APIEndpoint) error { return nil },
	}
}

func (m *managerRun) enqueueClusters() {
	if kind := m.world.target.Backend().Cluster; kind != nil {
		enqueueAll(m.world, m.clusters, *kind)
	}
}

// enqueueOthers wakes the controllers that work beside the lifecycle.
func (m *managerRun) enqueueOthers() {
	enqueueAll(m.world, m.templates, m.world.target.Backend().Template)
	enqueueAll(m.world, m.remediations, manager.RebootRemediation)
	if kind := m.world.target.Backend().Image; kind != nil {
		enqueueAll(m.world, m.images, *kind)
	}
	m.enqueueCertificates()
}

func (m *managerRun) wakeHosts(object client.Object) {
	if m.hosts != nil {
		for _, request := range m.concernedBy(m.world.ctx, object) {
			m.hosts.Add(request)
		}
	}
}

func (m *managerRun) enqueueHosts() {
	for _, object := range m.world.api.cached.All() {
		m.wakeHosts(object)
	}
}

func (m *managerRun) enqueueCertificates() {
	if m.world.requested.Load() {
		enqueueAll(m.world, m.certificates, kinds.Kind[*clusterv1.Cluster]{NewList: func() client.ObjectList { return &clusterv1.ClusterList{} }})
	}
}

func (m *managerRun) enqueueSecrets(namespace string) {
	for _, label := range []string{credentialsLabel, "nodeyard.io/kept-for"} {
		var secrets corev1.SecretList
		_ = m.world.api.cache.List(m.world.ctx, &secrets, client.InNamespace(namespace), client.HasLabels{label})
		for _, secret := range secrets.Items {
			m.enqueueSecret(client.ObjectKeyFromObject(&secret))
		}
	}
}

func (m *managerRun) enqueueSecret(key client.ObjectKey) {
	key.Name, _, _ = strings.Cut(key.Name, ".kept-for-")
	m.secrets.Add(ctrl.Request{NamespacedName: key})
}

func (m *managerRun) crash() {
	if m.dead.Load() {
		return
	}
	m.world.StopManager()
	m.world.pending.Go(func() {
		select {
		case <-m.world.ctx.Done():
		case <-time.After(m.world.restartDelay):
			m.world.Restart()
		}
	})
}

// notify stands in for the controllers' watches, which the tests in a sandbox cover.
func (w *World) notify(object client.Object) {
	if _, is := object.(*certificatesv1.CertificateSigningRequest); is {
		w.requested.Store(true)
	}
	w.mu.Lock()
	m := w.manager
	w.mu.Unlock()
	if m == nil {
		return
	}
	entry, self := w.target.Backend(), ctrl.Request{NamespacedName: client.ObjectKeyFromObject(object)}
	for _, request := range image.NamedBy(w.ctx, object) {
		m.images.Add(request)
	}
	m.wakeHosts(object)
	m.notifyKept(object)
	switch object := object.(type) {
	case *infrav1.KeptHost:
	case infrav1.Image:
		m.images.Add(self)
	case *corev1.Secret:
		m.enqueueSecret(self.NamespacedName)
	case infrav1.MachineTemplate:
		m.templates.Add(self)
		m.enqueueSecrets(object.GetNamespace())
	case infrav1.Remediation:
		m.remediations.Add(self)
	case *certificatesv1.CertificateSigningRequest:
		m.enqueueCertificates()
	case *clusterv1.Machine:
		m.machines.Add(self)
		m.remediations.Add(self)
		m.enqueueCertificates()
	case infrav1.Machine:
		m.machines.Add(self)
		m.remediations.Add(self)
		m.enqueueCertificates()
		if _, controlPlane := object.GetLabels()[clusterv1.MachineControlPlaneLabel]; controlPlane {
			m.enqueueClusters()
		}
	case *infrav1.NodeyardReservation:
		if object.Spec.Abandoned != nil {
			m.abandoned.Add(self)
		}
	case *ipamv1.IPAddress:
	case *ipamv1.IPAddressClaim:
		if owner := metav1.GetControllerOf(object); owner != nil {
			m.machines.Add(ctrl.Request{NamespacedName: client.ObjectKey{Namespace: object.Namespace, Name: owner.Name}})
		}
	case *corev1.Node:
		enqueueAll(w, m.machines, entry.Machine)
	default:
		m.enqueueClusters()
		m.enqueueOthers()
		enqueueAll(w, m.machines, entry.Machine)
	}
	if _, claimant := object.(infrav1.Object); claimant {
		m.enqueueSecrets(object.GetNamespace())
	}
}

func enqueueAll[T client.Object](w *World, q queue, kind kinds.Kind[T]) {
	objects, _ := kind.List(w.ctx, w.api.cache)
	for _, object := range objects {
		q.Add(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(object)})
	}
}
