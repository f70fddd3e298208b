package pivot

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	clienttesting "k8s.io/client-go/testing"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
)

func TestMain(m *testing.M) {
	pollInterval = time.Millisecond
	m.Run()
}

// moved are the objects in the order in which clusterctl copies them, as they are once it has paused them.
func moved() []client.Object {
	named := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: "default", Name: name, Finalizers: []string{"example.com/finalizer"}, OwnerReferences: []metav1.OwnerReference{{Name: "owner"}}}
	}
	class := &clusterv1.ClusterClass{ObjectMeta: named("class")}
	class.Annotations = map[string]string{clusterv1.PausedAnnotation: ""}
	objects := []client.Object{class, &clusterv1.Cluster{ObjectMeta: named("mine"), Spec: clusterv1.ClusterSpec{Paused: new(true)}}, &corev1.Secret{ObjectMeta: named("mine-ca")}}
	for _, name := range []string{"a", "b"} {
		machine := &infrav1.ProxmoxMachine{ObjectMeta: named(name)}
		machine.Spec.Claim = &infrav1.MachineClaim{Claim: infrav1.Claim{Token: name, Mark: string(kinds.Mark(machine, name)), ID: name}}
		objects = append(objects, machine)
	}
	return objects
}

var errCut = errors.New("the command was killed")

// rig is two management clusters without controllers. It fails the test at any write that breaks one of the package's two rules.
type rig struct {
	*testing.T
	*Pivot
	// writesLeft is how many more the command makes before it is killed.
	writesLeft int
}

func newRig(t *testing.T, inSource, inTarget []client.Object, log string) *rig {
	t.Helper()
	r := &rig{T: t, Pivot: open(t, Site{}), writesLeft: -1}
	for kind, gv := range map[string]metav1.GroupVersion{
		"Cluster": metav1.GroupVersion(clusterv1.GroupVersion), "ClusterClass": metav1.GroupVersion(clusterv1.GroupVersion), "ProxmoxMachine": metav1.GroupVersion(infrav1.GroupVersion),
	} {
		inSource = append(inSource, &apiextensionsv1.CustomResourceDefinition{
			ObjectMeta: metav1.ObjectMeta{Name: kind, Labels: map[string]string{clusterctlv1.ClusterctlLabel: "", clusterv1.ProviderNameLabel: "any"}},
			Spec: apiextensionsv1.CustomResourceDefinitionSpec{
				Group: gv.Group, Scope: apiextensionsv1.NamespaceScoped, Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind},
				Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{Name: gv.Version, Storage: true}},
			},
		})
	}
	r.source, r.target = r.cluster(inSource), r.cluster(inTarget)
	claims, err := claimsIn(t.Context(), r.cluster(moved()), "default")
	check(t, errors.Join(err, os.WriteFile(r.logOf("move"), []byte(log), 0o600)))
	r.journal = journal{Stage: Moving, Claims: claims}
	return r
}

func (r *rig) cluster(objects []client.Object) client.Client {
	testScheme, err := newScheme()
	check(r.T, err)
	write := func(do func() error) error {
		if r.writesLeft == 0 {
			return refusal{errCut}
		}
		r.writesLeft--
		defer r.wantRulesKept()
		return do()
	}
	return fake.NewClientBuilder().WithScheme(testScheme).WithObjectTracker(clienttesting.NewObjectTracker(testScheme, serializer.NewCodecFactory(testScheme).UniversalDecoder())).
		WithObjects(objects...).WithInterceptorFuncs(interceptor.Funcs{
		Patch: func(ctx context.Context, c client.WithWatch, object client.Object, patch client.Patch, _ ...client.PatchOption) error {
			return write(func() error { return c.Patch(ctx, asUnstructured(object), patch) })
		},
		Delete: func(ctx context.Context, c client.WithWatch, object client.Object, _ ...client.DeleteOption) error {
			stored := asUnstructured(object)
			if c.Get(ctx, client.ObjectKeyFromObject(object), stored) == nil {
				if _, marked := stored.GetAnnotations()[clusterctlv1.DeleteForMoveAnnotation]; !marked {
					r.Errorf("%s is deleted so that a manager would destroy its instance", object.GetName())
				}
			}
			return write(func() error { return c.Delete(ctx, stored) })
		},
	}).Build()
}

// asUnstructured spares the fake client an object of which it has only the metadata.
func asUnstructured(object client.Object) client.Object {
	if _, partial := object.(*metav1.PartialObjectMetadata); !partial {
		return object
	}
	whole := &unstructured.Unstructured{}
	whole.SetGroupVersionKind(object.GetObjectKind().GroupVersionKind())
	whole.SetNamespace(object.GetNamespace())
	whole.SetName(object.GetName())
	return whole
}

// holds counts the objects that a cluster has, and says whether its managers act on them.
func (r *rig) holds(cluster client.Client) (count int, acts bool) {
	for _, object := range moved() {
		if cluster.Get(r.Context(), client.ObjectKeyFromObject(object), object) == nil {
			count++
		}
	}
	found, err := r.findCluster(r.Context(), cluster)
	check(r.T, err)
	return count, found != nil && !isPaused(found)
}

func (r *rig) wantRulesKept() {
	inSource, sourceActs := r.holds(r.source)
	inTarget, targetActs := r.holds(r.target)
	if all := len(moved()); (inSource < all && inTarget < all) || (sourceActs && inTarget > 0) || (targetActs && inSource > 0) {
		r.Fatalf("the source has %d objects and acts: %t. The target has %d and acts: %t", inSource, sourceActs, inTarget, targetActs)
	}
}

// settleOneWriteAtATime kills the repair too: after one write, then after two, and so on.
func (r *rig) settleOneWriteAtATime() (err error) {
	for writes := 1; ; writes++ {
		r.writesLeft = writes
		if err = r.await(r.Context(), time.Minute, "the move", r.settle); !errors.Is(err, errCut) {
			return err
		}
	}
}

func TestAMoveThatWasStillCopyingIsUndone(t *testing.T) {
	for copied := range len(moved()) + 1 {
		users := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "the-users-own", OwnerReferences: []metav1.OwnerReference{{Name: "app"}}}}
		r := newRig(t, moved(), append(moved()[:copied], users), "Creating objects in the target cluster\n")
		check(t, r.settleOneWriteAtATime())
		if _, acts := r.holds(r.source); !acts || r.Stage() != InBootstrap || r.target.Get(t.Context(), client.ObjectKeyFromObject(users), users) != nil {
			t.Errorf("with %d copies: the source acts: %t, the stage is %s, or the user's Secret is gone", copied, acts, r.Stage())
		}
	}
}

func TestAMoveThatHadCopiedEverythingIsCompleted(t *testing.T) {
	for left := range len(moved()) + 1 {
		r := newRig(t, moved()[:left], moved(), allCopied+"\n")
		check(t, r.settleOneWriteAtATime())
		class := &clusterv1.ClusterClass{}
		check(t, r.target.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "class"}, class))
		if _, acts := r.holds(r.target); !acts || !r.journal.Arrived || r.Stage() != Moving || len(class.Annotations) > 0 {
			t.Errorf("with %d originals: the target acts: %t, the class has %v, and the journal is %+v", left, acts, class.Annotations, r.journal)
		}
	}
}

func TestAMoveThatSomeoneHasMeddledWithIsLeftAlone(t *testing.T) {
	resumed := moved()
	resumed[1].(*clusterv1.Cluster).Spec.Paused = nil
	for text, r := range map[string]*rig{
		"has not brought the claims of ProxmoxMachine default/b": newRig(t, moved(), moved()[:4], allCopied),
		"only mine has the claims of ProxmoxMachine default/b":   newRig(t, moved()[:4], moved(), ""),
		"someone has resumed one of them":                        newRig(t, resumed, moved(), allCopied),
		"has no complete copy":                                   newRig(t, nil, moved()[:3], ""),
	} {
		r.writesLeft = 0
		wantError(t, r.move(t.Context()), text)
	}
}

func TestNothingIsAppliedOnceTheObjectsMove(t *testing.T) {
	p := open(t, Site{})
	check(t, p.record(func(j *journal) { j.Stage = Moving }))
	_, err := p.Bootstrap(t.Context())
	wantError(t, err, "nothing must be applied")
	if stage, err := StageOf(p.Dir); stage != Moving || err != nil {
		t.Errorf("the stage is %q: %v", stage, err)
	}
	check(t, os.WriteFile(p.path(journalFile), []byte(`{"stage": "Mov`), 0o600))
	_, err = StageOf(p.Dir)
	wantError(t, err, "restore it")
}

func TestTheRecordOfAnAbandonedVMOutlivesTheBootstrapCluster(t *testing.T) {
	reservation := func(name, holder string, abandoned *infrav1.AbandonedInstance) client.Object {
		return &infrav1.NodeyardReservation{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: infrav1.NodeyardReservationSpec{Holder: holder, Mark: holder, Abandoned: abandoned}}
	}
	record := &infrav1.AbandonedInstance{Host: "pve2"}
	r := newRig(t, []client.Object{
		reservation("vm", "default/dead", record), reservation("its-address", "default/dead", nil), reservation("in-use", "default/a", nil), reservation("foreign", "team/dead", record),
	}, moved(), "")
	check(t, os.Mkdir(r.BootstrapDir(), 0o700))
	check(t, r.removeBootstrap(t.Context()))
	var copied infrav1.NodeyardReservationList
	check(t, r.target.List(t.Context(), &copied))
	if len(copied.Items) != 2 || copied.Items[1].Spec.Abandoned == nil {
		t.Errorf("the new cluster has %+v", copied.Items)
	}
	if _, err := os.Stat(r.BootstrapDir()); err != nil || r.Stage() != SelfManaged {
		t.Error("the bootstrap cluster must stay for the other namespace's record")
	}
}

func TestTheManagerKeepsItsFlagsButNotTheWorkstationsProxy(t *testing.T) {
	for proxy, last := range map[string]string{"http://proxy.example:3128": "--proxmox-settle-time=9m", "socks5://localhost:1080": "--backend-proxy="} {
		if args := managerArgs([]string{"--backend-proxy", proxy, "--proxmox-settle-time=9m"}); args[len(args)-1] != last || args[0] != "--leader-elect" {
			t.Errorf("with %s, the manager gets %q", proxy, args)
		}
	}
}
