package lifecycle_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
	"github.com/nodeyard/nodeyard/test/support/world"
)

func withoutCredentials(c infrav1.Cluster) {
	spec := reflect.ValueOf(c).Elem().FieldByName("Spec")
	for _, name := range []string{"CredentialsRef", "HivelocitySecretRef"} {
		if field := spec.FieldByName(name); field.IsValid() {
			field.SetZero()
		}
	}
}

func grantDefaults(w *world.World, allowed, adoption string) {
	w.T.Helper()
	w.SetDefaultCredentials(map[string]string{infrav1.AllowedNamespacesAnnotation: allowed, infrav1.AdoptionNamespacesAnnotation: adoption})
}

// forged gives a machine a claim that no manager wrote.
func forged(like infrav1.Claim, id string, adopting bool) func(infrav1.Machine) {
	return func(m infrav1.Machine) {
		claim := infrav1.Claim{Holder: kinds.Holder(m), Token: like.Token, Mark: string(kinds.Mark(m, like.Token)), Server: like.Server, User: like.User, ID: id}
		m.Binding().Claim = &infrav1.MachineClaim{Claim: claim, Adopting: adopting}
	}
}

func TestDefaultCredentialsServeOnlyTheListedNamespaces(t *testing.T) {
	onEachBackend(t, 2, func(w *world.World) {
		w.SetDefaultCredentials(nil)
		cluster := w.NewCluster("tenant", "test", withoutCredentials)
		for _, list := range []string{"", "ten, tenants"} {
			grantDefaults(w, list, "*")
			w.Pass(time.Hour)
			wantText(w, clusterCondition(w, cluster, infrav1.BackendAvailableCondition, infrav1.CredentialsInvalidReason), "namespace tenant", infrav1.AllowedNamespacesAnnotation, "credentialsRef")
			want(w, "requests to the back end", len(w.Requests()), 0)
		}
		grantDefaults(w, "platform, tenant", "")
		cluster.AwaitProvisioned().NewMachine("worker").AwaitRunning()
	}, hasAClusterKind)
}

func TestClaimsOnDefaultCredentialsGoOnInANamespaceThatIsNotListed(t *testing.T) {
	onEachBackend(t, 3, func(w *world.World) {
		grantDefaults(w, "*", "")
		cluster := w.ReadyCluster(withoutCredentials)
		first := cluster.NewMachine("cp").AwaitLinked()
		w.Pass(w.SettleTime())

		// As the first release left it.
		w.SetDefaultCredentials(nil)
		w.Restart()
		check := untouched(w)
		second := cluster.NewMachine("second")
		byHand := cluster.NewMachine("by-hand", forged(*first.Infra().GetClaim(), otherID(w, first.ID()), false))
		w.Pass(time.Hour)
		check()
		wantText(w, second.AwaitReason(infrav1.CredentialsInvalidReason), infrav1.AllowedNamespacesAnnotation)
		byHand.AwaitReason(infrav1.CredentialsInvalidReason)
		want(w, "the machine's Ready", first.Ready().Status, metav1.ConditionTrue)
		want(w, "the cluster's Ready", world.Condition(cluster.Infra(), infrav1.ReadyCondition).Status, metav1.ConditionTrue)
		wantText(w, machineCondition(w, first, infrav1.BackendAvailableCondition, infrav1.AvailableReason), infrav1.AllowedNamespacesAnnotation)

		for _, machine := range []world.Machine{second, byHand, first} {
			machine.Delete().AwaitGone()
		}
		cluster.Delete()
		wantNothingLeft(w, cluster)
	}, hasAClusterKind)
}

func TestDefaultCredentialsAdoptOnlyWhereAnAdminSaysSo(t *testing.T) {
	onEachBackend(t, 2, func(w *world.World) {
		grantDefaults(w, "*", "elsewhere")
		cluster := w.ReadyCluster(withoutCredentials)
		own := cluster.NewMachine("own").AwaitLinked()
		id := otherID(w, own.ID())
		providerID := w.Rig.RunUnmarked(id)
		addNode(w, "bare", providerID)
		w.Pass(w.SettleTime())

		check := untouched(w)
		for name, claim := range map[string]func(infrav1.Machine){"plain": func(infrav1.Machine) {}, "with-claim": forged(*own.Infra().GetClaim(), id, true)} {
			machine := cluster.NewMachine(name, claim, boundTo(providerID, id))
			wantText(w, machine.AwaitReason(infrav1.AdoptionRefusedReason), "namespace default", infrav1.AdoptionNamespacesAnnotation)
			machine.Delete().AwaitGone()
		}
		check()

		machine := cluster.NewMachine("wanted", boundTo(providerID, id))
		machine.AwaitReason(infrav1.AdoptionRefusedReason)
		grantDefaults(w, "*", "default")
		machine.AwaitRunning()
		wantInstances(w, own.ID(), id)
	}, hasAClusterKind)
}

func TestProxmoxsWitnessObjectsToTheAdoptionOfAStrangersVM(t *testing.T) {
	t.Parallel()
	p := world.NewProxmox(1)
	violations := world.Try(t, p, func(w *world.World) {
		id := p.IDs()[0]
		p.RunAsStranger(id)
		vm, _ := p.VM(world.VMID(id))
		addNode(w, "bare", "proxmox://"+vm.UUID())
		w.ReadyCluster().NewMachine("thief", boundTo("proxmox://"+vm.UUID(), id)).AwaitRunning()
	})
	if len(violations) != 1 || !strings.Contains(violations[0], "no cluster's Node") {
		t.Errorf("the violations are %q", violations)
	}
}

func TestMaasAHandWrittenClaimOnDefaultCredentialsLeavesAnotherClustersRecordAlone(t *testing.T) {
	for name, hasMachine := range map[string]bool{"in use": true, "empty": false} {
		t.Run(name, func(t *testing.T) {
			onMaas(t, 1, nil, func(w *world.World, _ *world.Maas) {
				w.SetDefaultCredentials(nil)
				victim := w.ReadyCluster()
				if hasMachine {
					victim.NewMachine("cp").AwaitLinked()
				}
				w.Pass(w.SettleTime())
				check, theirs := untouched(w), *victim.Infra().GetClaim()
				tenant := w.NewCluster("tenant", "test", withoutCredentials, func(c infrav1.Cluster) {
					theirs.Holder, theirs.Mark, theirs.SecretName = kinds.Holder(c), string(kinds.Mark(c, theirs.Token)), ""
					c.Binding().Claim = &infrav1.ClusterClaim{Claim: theirs}
				})
				w.Pass(time.Hour)
				w.Must(w.Kube.Delete(w.T.Context(), tenant.Infra()))
				w.Pass(time.Hour)
				check()
			})
		})
	}
}

// limitings leave a running cluster with credentials that serve nothing new.
var limitings = map[string]struct {
	credentials func(infrav1.Cluster)
	limit       func(*world.World, world.Cluster)
}{
	"an unlisted namespace": {withoutCredentials, func(w *world.World, _ world.Cluster) { w.SetDefaultCredentials(nil) }},
	"a deleted Secret":      {func(infrav1.Cluster) {}, func(w *world.World, c world.Cluster) { deleteSecret(w, c.Key) }},
}

func TestMaasAClusterWithANamedRecordIsDeletedAllAtOnceUnderLimitedCredentials(t *testing.T) {
	for name, limiting := range limitings {
		t.Run(name, func(t *testing.T) {
			onMaas(t, 1, nil, func(w *world.World, _ *world.Maas) {
				grantDefaults(w, "*", "")
				cluster := w.ReadyCluster(limiting.credentials, at("api.maas", 6443))
				machine := cluster.NewMachine("cp").AwaitLinked()
				w.Pass(time.Hour)
				limiting.limit(w, cluster)
				w.Pass(time.Minute)
				w.Must(w.Kube.Delete(w.T.Context(), cluster.Infra()))
				machine.Delete().AwaitGone()
				w.Await("the cluster to go", func() bool { return cluster.Infra() == nil })
				want(w, "what is left", len(w.Rig.Held()), 0)
			})
		})
	}
}

func TestAClusterWithItsOwnEndpointIsRestoredUnderLimitedCredentials(t *testing.T) {
	for name, limiting := range limitings {
		t.Run(name, func(t *testing.T) {
			onProxmox(t, nil, func(w *world.World, _ *world.Proxmox) {
				grantDefaults(w, "*", "")
				cluster := w.ReadyCluster(limiting.credentials, at(virtualIP, 6443))
				cluster.NewMachine("cp").AwaitLinked()
				limiting.limit(w, cluster)
				w.Pass(time.Hour)
				w.RestoreFrom(w.Objects())
				w.Restart()
				cluster.AwaitProvisioned().NewMachine("new").AwaitReason(infrav1.CredentialsInvalidReason)
			})
		})
	}
}

func TestTheDoctorNamesWhomDefaultCredentialsServe(t *testing.T) {
	onAnyBackend(t, 2, func(w *world.World) {
		d := newDraft(w, 1)
		withoutCredentials(d.cluster)
		told := func(annotations map[string]string) (faults, warnings string) {
			secret, err := yaml.Marshal(corev1.Secret{
				TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, StringData: d.secret,
				ObjectMeta: metav1.ObjectMeta{Namespace: world.ManagerNamespace, Name: "maas-credentials", Annotations: annotations},
			})
			w.Must(err)
			d.more = []string{string(secret)}
			return d.told(doctor.Fault), d.told(doctor.Warning)
		}
		faults, _ := told(nil)
		wantText(w, faults, "may not be used in the namespace default", infrav1.AllowedNamespacesAnnotation)
		faults, warnings := told(map[string]string{infrav1.AllowedNamespacesAnnotation: "default"})
		want(w, "faults", faults, "")
		want(w, "a warning about adoption", strings.Contains(warnings, "adopt"), false)
		_, warnings = told(map[string]string{infrav1.AllowedNamespacesAnnotation: "default", infrav1.AdoptionNamespacesAnnotation: "*"})
		wantText(w, warnings, infrav1.AdoptionNamespacesAnnotation)
	}, crdsAreShipped)
}
