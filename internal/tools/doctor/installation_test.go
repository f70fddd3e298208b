package doctor

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
)

func deployment(name, args string, env ...corev1.EnvVar) client.Object {
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "system", Name: name, Labels: map[string]string{"app.kubernetes.io/name": "nodeyard"}}}
	d.Spec.Template.Spec.Containers = []corev1.Container{{Name: "manager", Args: strings.Fields(args), Env: env}}
	d.Status.AvailableReplicas = 1
	return d
}

func lease(age time.Duration) client.Object {
	return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: "system", Name: "lease"},
		Spec: coordinationv1.LeaseSpec{HolderIdentity: new("a"), RenewTime: &metav1.MicroTime{Time: time.Now().Add(-age)}}}
}

func TestWhatIsWrongWithAnInstallation(t *testing.T) {
	const elected = " --leader-elect --leader-elect-resource-name=lease"
	meta := metav1.ObjectMeta{Namespace: "default", Name: "mine"}
	infra, cluster := &infrav1.MaasCluster{ObjectMeta: meta}, &clusterv1.Cluster{ObjectMeta: meta}
	cluster.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: "MaasCluster", Name: meta.Name}
	for name, c := range map[string]struct {
		objects []client.Object
		// fault is empty if there must be none.
		fault, note string
	}{
		"a leader":                  {objects: []client.Object{deployment("a", elected), lease(0)}},
		"a standby":                 {objects: []client.Object{deployment("a", elected), deployment("b", elected), lease(0)}},
		"two namespaces":            {objects: []client.Object{deployment("a", "--namespace=a"), deployment("b", "--namespace=b")}},
		"a silent leader":           {objects: []client.Object{deployment("a", elected), lease(time.Hour)}, fault: "no manager is active"},
		"two without an election":   {objects: []client.Object{deployment("a", ""), deployment("b", "--backends=maas")}, fault: "two managers run maas"},
		"one Lease for two jobs":    {objects: []client.Object{deployment("a", "--backends=maas"+elected), deployment("b", "--backends=pools"+elected), lease(0)}, fault: "shares its Lease"},
		"no credentials":            {objects: []client.Object{deployment("a", "", corev1.EnvVar{Name: "POD_NAME"}), infra, cluster}, fault: "no default in Secret system/maas-credentials"},
		"credentials in a variable": {objects: []client.Object{deployment("a", "", corev1.EnvVar{Name: "MAAS_API_KEY"}), infra, cluster}, note: "in the manager's environment"},
	} {
		t.Run(name, func(t *testing.T) {
			scheme, err := managerenv.NewScheme()
			if err != nil {
				t.Fatal(err)
			}
			kube := fake.NewClientBuilder().WithScheme(scheme).WithRESTMapper(testrestmapper.TestOnlyStaticRESTMapper(scheme)).WithObjects(c.objects...).Build()
			served := manager.Served{"MaasCluster", "MaasMachine", "RebootRemediation"}
			report, err := Cluster(t.Context(), kube, served, &managerenv.Manager{Reader: kube, Environment: func(string) string { return "" }}, "")
			if err != nil {
				t.Fatal(err)
			}
			text := fmt.Sprint(report.Findings)
			if (report.Findings.Count(Fault) == 0) != (c.fault == "") || !strings.Contains(text, c.fault) || !strings.Contains(text, c.note) {
				t.Errorf("want the fault %q and the note %q, got %s", c.fault, c.note, text)
			}
		})
	}
}
