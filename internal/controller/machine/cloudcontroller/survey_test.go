package cloudcontroller

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: name}
}

func podOf(image, args string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		Containers:  []corev1.Container{{Image: "registry.invalid/" + image, Args: strings.Fields(args)}},
		Tolerations: []corev1.Toleration{{Key: Taint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}},
	}}
}

func deployment(name, image, args string, edit ...func(*appsv1.Deployment)) client.Object {
	d := &appsv1.Deployment{ObjectMeta: named(name), Spec: appsv1.DeploymentSpec{Template: podOf(image, args)}}
	for _, apply := range edit {
		apply(d)
	}
	return d
}

func staticPod(name, node, image, args string) client.Object {
	pod := &corev1.Pod{ObjectMeta: named(name + "-" + node), Spec: podOf(image, args).Spec}
	pod.Labels, pod.Spec.NodeName, pod.Spec.Tolerations = map[string]string{"tier": "control-plane"}, node, nil
	return pod
}

func job(name string, conditions ...batchv1.JobCondition) client.Object {
	return &batchv1.Job{ObjectMeta: named(name), Spec: batchv1.JobSpec{Template: podOf("klipper-helm", "install")}, Status: batchv1.JobStatus{Conditions: conditions}}
}

func lease(name string) *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: named(name), Spec: coordinationv1.LeaseSpec{RenewTime: new(metav1.NowMicro())}}
}

func k3sNode(args string) client.Object {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "server", Annotations: map[string]string{"k3s.io/node-args": args}}}
}

func surveyOf(t *testing.T, f *Finder, kube client.Reader) Survey {
	t.Helper()
	result, _ := f.Survey(t.Context(), client.ObjectKey{}, time.Second, kube, func() (client.Reader, error) { return kube, nil })
	return result
}

func TestWhatCountsAsACloudController(t *testing.T) {
	type objects = []client.Object
	const talos = "--cloud-provider=talos --leader-elect-resource-name=cloud-controller-manager-talos --controllers="
	for name, c := range map[string]struct {
		objects objects
		want    string
	}{
		"Proxmox's, under any name and namespace": {objects{deployment("infra", "proxmox-cloud-controller-manager:v0.13.1", "--controllers=cloud-node,cloud-node-lifecycle",
			func(d *appsv1.Deployment) { d.Namespace = "other" })}, "Deployment"},
		"Talos's as a DaemonSet": {objects{&appsv1.DaemonSet{ObjectMeta: named("talos"),
			Spec: appsv1.DaemonSetSpec{Template: podOf("talos-cloud-controller-manager", talos+"cloud-node,node-csr-approval")}}}, "DaemonSet"},
		"one that only its flag gives away": {objects{deployment("acme", "manager", "--cloud-provider acme")}, "Deployment"},
		"one that cannot be scheduled": {objects{deployment("acme-ccm", "manager", "",
			func(d *appsv1.Deployment) { d.Spec.Template.Spec.Tolerations = nil })}, "intolerant Deployment"},
		"RKE2's":                  {objects{staticPod("cloud-controller-manager", "a", "rke2-cloud-provider", "--controllers=*,-route")}, "Pod"},
		"k3s's":                   {objects{lease("k3s-cloud-controller-manager"), k3sNode(`["server"]`)}, "Lease"},
		"k3s's, said to be on":    {objects{lease("k3s-cloud-controller-manager"), k3sNode(`["server","--disable-cloud-controller","false"]`)}, "Lease"},
		"one outside the cluster": {objects{lease("cloud-controller-manager"), k3sNode(`["server","--disable-cloud-controller"]`)}, "Lease"},
		"a chart being installed": {objects{job("helm-install-proxmox-cloud-controller-manager")}, "Job"},

		"a chart that failed": {objects{job("helm-install-proxmox-cloud-controller-manager", batchv1.JobCondition{Type: batchv1.JobFailed, Status: corev1.ConditionTrue})}, ""},
		"one scaled to zero":  {objects{deployment("acme-ccm", "manager", "", func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(0)) })}, ""},
		"k3s's, only for its load balancer": {objects{lease("k3s-cloud-controller-manager"),
			k3sNode(`["server","--disable-cloud-controller","true","--kubelet-arg","cloud-provider=external"]`)}, ""},
		"RKE2's, only for its load balancer": {objects{lease("rke2-cloud-controller-manager"), staticPod("cloud-controller-manager", "a", "rke2-cloud-provider",
			"--leader-elect-resource-name=rke2-cloud-controller-manager --controllers=*,-route,-cloud-node,-cloud-node-lifecycle")}, ""},
		"Talos's, only for certificates": {objects{lease("cloud-controller-manager-talos"),
			deployment("talos", "talos-cloud-controller-manager", talos+"node-csr-approval")}, ""},
		"kube-vip's": {objects{lease("kube-vip-cloud-controller"),
			deployment("kube-vip-cloud-provider", "kube-vip-cloud-provider", "--cloud-provider=kubevip")}, ""},
		"others that tolerate the taint or take the flag": {objects{
			deployment("coredns", "coredns", ""), deployment("scaler", "cluster-autoscaler", "--cloud-provider=clusterapi"),
			deployment("csi", "cloud-provider-acme/csi-driver", ""), lease("kube-controller-manager"), job("helm-install-traefik"),
			staticPod("kube-controller-manager", "a", "kube-controller-manager", "--cloud-provider=external"), staticPod("etcd", "ccm-test", "etcd", ""),
		}, ""},
	} {
		result, got := surveyOf(t, &Finder{}, fake.NewClientBuilder().WithObjects(c.objects...).Build()), ""
		if found := result.Controller; found != nil {
			if got = found.Kind; found.Intolerant {
				got = "intolerant " + got
			}
		}
		if got != c.want || result.Err != nil {
			t.Errorf("%s: found %q (%v), want %q", name, got, result.Err, c.want)
		}
	}
}

func TestALeaseCountsWhileItIsRenewedWhateverItsHoldersClockSays(t *testing.T) {
	kube, held := fake.NewClientBuilder().Build(), lease("cloud-controller-manager")
	if err := kube.Create(t.Context(), held); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		var f Finder
		for range 3 {
			held.Spec.RenewTime = &metav1.MicroTime{Time: time.Now().Add(-time.Hour)}
			if err := kube.Update(t.Context(), held); err != nil || surveyOf(t, &f, kube).Controller == nil {
				t.Fatalf("a Lease that is being renewed does not count (%v)", err)
			}
			time.Sleep(time.Minute)
		}
		if result := surveyOf(t, &f, kube); result.Controller != nil || result.StaleLease == "" {
			t.Errorf("a Lease that nobody renews gives %+v", result)
		}
	})
}

func TestAListThatFailsProvesNoAbsence(t *testing.T) {
	kube := fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
		List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
			if _, is := list.(*coordinationv1.LeaseList); is {
				return apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))
			}
			return c.List(ctx, list, options...)
		},
	}).Build()
	if err := surveyOf(t, &Finder{}, kube).Err; err == nil || err.Error() != "listing Leases: Forbidden" {
		t.Errorf("the error is %v", err)
	}
}
