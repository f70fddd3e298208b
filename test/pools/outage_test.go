package pools_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/sandbox/openshift"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim/cloud"
)

const oneZone = "zones: [us-east-1a]"

func through(kubeconfig, credentials string) string {
	return fmt.Sprintf("cluster: {kubeconfigSecretRef: {name: %s}, credentialsSecretRef: {name: %s}}, ", kubeconfig, credentials)
}

func TestAnUnreachableClusterLosesNothing(t *testing.T) {
	t.Parallel()
	o := newOperator(t, openshift.AWS)
	o.apply("p", oneZone, "replicas: 1")
	o.awaitReady("p", 1)
	before := o.pool("p").Status.MachineSets

	o.front.cut()
	o.wantText(o.awaitCondition("p", poolv1.ClusterReachableCondition, poolv1.ClusterUnreachableReason), o.front.URL)
	o.scale("p", 2)
	o.awaitReason("p", poolv1.ClusterUnreachableReason)
	if after := o.pool("p").Status.MachineSets; !equality.Semantic.DeepEqual(before, after) {
		t.Errorf("the status went from %v to %v", before, after)
	}
	o.front.set(nil)
	o.awaitReady("p", 2)

	// As `kubectl replace` would.
	o.front.cut()
	o.awaitReason("p", poolv1.ClusterUnreachableReason)
	o.patch(o.hub, o.ref("p"), "metadata: {finalizers: null, annotations: null}")
	o.await("the finalizer", func() bool { return len(o.pool("p").Finalizers) > 0 })
	o.must(o.hub.Delete(t.Context(), o.ref("p")))
	o.wantText(o.awaitReason("p", poolv1.DeletionBlockedReason), "cannot reach", poolv1.AbandonAnnotation)
	o.front.set(nil)
	o.awaitGone(o.hub, o.ref("p"))
	o.wantReplicas("p")
}

func TestASilentClusterOrCloudDelaysNoOtherPool(t *testing.T) {
	t.Parallel()
	o := newOperator(t, openshift.AWS, "--remotemachinepool-concurrency=2")
	silent := o.newFront(o.cluster)
	o.secret("silent", map[string]string{"kubeconfig": silent.kubeconfig})
	stuck := []string{"s1", "s2", "s3"}
	for _, name := range stuck {
		o.apply(name, oneZone, through("silent", "credentials")+"replicas: 0")
		o.awaitReady(name, 0)
	}

	// Each of these is held until the other pool is Ready, or the manager gives up on it.
	var writes, questions, givenUp atomic.Int64
	silent.set(func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if r.Method == http.MethodGet {
			cluster.ServeHTTP(w, r)
			return
		}
		writes.Add(1)
		hang(w, r, nil)
	})
	mute, ca := serveTLS(o, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		questions.Add(1)
		hang(w, r, nil)
		givenUp.Add(1)
	}))
	o.secret("mute", cloud.NewAWS().SecretData(mute.URL, ca))
	for _, name := range stuck {
		o.scale(name, 1)
		o.apply("asks-"+name, "", through("kubeconfig", "mute")+"replicas: 0")
	}
	o.await("the silence", func() bool { return writes.Load() > 0 && questions.Load() > 0 })
	o.apply("p", "", "replicas: 1")
	o.awaitReady("p", 1, 0, 0)
	o.awaitReason("asks-s3", poolv1.WaitingForCloudReason)
	if questions.Load()-givenUp.Load() > 1 {
		t.Errorf("one question was asked %d times at once", questions.Load())
	}

	silent.set(hang)
	for _, name := range stuck {
		o.awaitReason(name, poolv1.ClusterUnreachableReason)
	}
	// One of them held a worker, and the failed probe told all three.
	if writes.Load() != 1 {
		t.Errorf("%d writes were left hanging", writes.Load())
	}
}

func TestAClusterThatFallsSilentAtRestIsNoticed(t *testing.T) {
	t.Parallel()
	o := newOperator(t, openshift.AWS)
	o.apply("p", oneZone, "replicas: 0")
	o.awaitReady("p", 0)
	o.front.freeze()
	o.front.set(hang)
	o.wantText(o.awaitReason("p", poolv1.ClusterUnreachableReason), "no answer in time")
}

func TestAPoolGoesOnWhenItsCloudIsBack(t *testing.T) {
	t.Parallel()
	o := newOperator(t, openshift.AWS)
	o.cloud.SetDown(true)
	o.apply("p", "zones: [us-east-1b], subnets: [subnet-public-1b, subnet-private-1b]", "replicas: 1")
	o.awaitReason("p", poolv1.CloudUnreachableReason)
	o.cloud.SetDown(false)
	o.awaitReady("p", 1)
	o.wantText(string(o.sets("p")[0].Spec.Template.Spec.ProviderSpec.Value.Raw), `"subnet":{"id":"subnet-private-1b"}`)
}

func TestKubeconfigsThatAreNotSelfContainedAreRefused(t *testing.T) {
	t.Parallel()
	o := newOperator(t, openshift.AWS)
	var requests atomic.Int64
	server, _ := serveTLS(o, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	marker, token := filepath.Join(t.TempDir(), "ran"), filepath.Join(t.TempDir(), "token")
	o.must(os.WriteFile(token, []byte("secret"), 0o600))
	for name, c := range map[string]struct{ cluster, user, says string }{
		"exec":     {"", "exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: /usr/bin/touch, args: [" + marker + "]}", "exec"},
		"provider": {"", "auth-provider: {name: oidc}", "auth-provider"},
		"token":    {"", "tokenFile: " + token, "names a file"},
		"key":      {"", "client-certificate: " + token + ", client-key: " + token, "names a file"},
		"ca":       {"certificate-authority: " + token, "token: t", "names a file"},
		"proxy":    {"proxy-url: " + server.URL, "token: t", "proxy-url"},
	} {
		o.secret(name, map[string]string{"kubeconfig": fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}],
			clusters: [{name: c, cluster: {server: %q, insecure-skip-tls-verify: true, %s}}], users: [{name: u, user: {%s}}]}`, server.URL, c.cluster, c.user)})
		o.apply(name, oneZone, through(name, "credentials"))
		o.wantText(o.awaitReason(name, poolv1.KubeconfigInvalidReason), "Secret "+name, c.says)
		// It never reached a cluster, so nothing holds it.
		o.delete(name)
	}
	if _, err := os.Stat(marker); err == nil || requests.Load() > 0 {
		t.Errorf("the program ran (%v), or the server had %d requests", err, requests.Load())
	}
}

func TestEachFaultOfAccessIsNamedAndMendedThroughItsSecret(t *testing.T) {
	t.Parallel()
	o := newOperator(t, openshift.AWS)
	o.apply("p", "", through("late", "late-keys")+"replicas: 0")
	o.wantText(o.awaitReason("p", poolv1.KubeconfigInvalidReason), "Secret late does not exist")
	o.secret("late", map[string]string{"kubeconfig": strings.Replace(o.front.kubeconfig, o.cluster.PoolConfig().BearerToken, "expired", 1)})
	o.wantText(o.awaitReason("p", poolv1.AccessDeniedReason), "renew")
	o.secret("late", map[string]string{"kubeconfig": o.front.kubeconfig})
	o.wantText(o.awaitReason("p", poolv1.CredentialsInvalidReason), "Secret late-keys does not exist")
	o.secret("late-keys", map[string]string{"credential_process": "/bin/true"})
	o.await("the refusal", func() bool {
		return strings.Contains(o.awaitReason("p", poolv1.CredentialsInvalidReason), "credential_process")
	})
	o.apply("p", "", "cluster: {kubeconfigSecretRef: {name: late}}, replicas: 0")
	o.wantText(o.awaitReason("p", poolv1.CredentialsInvalidReason), "--pool-ambient-credentials")
	o.apply("p", "", "replicas: 0")
	o.awaitReady("p", 0, 0, 0)
	o.await("the former Secret to be let go", func() bool {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: o.namespace, Name: "late"}}
		o.must(o.hub.Get(t.Context(), client.ObjectKeyFromObject(secret), secret))
		return len(secret.Finalizers) == 0
	})
}

func TestOnlyTheKindsThatAPoolNeedsMustBeReadable(t *testing.T) {
	t.Parallel()
	o := newOperator(t, openshift.AWS)
	forbid := func(resource string) {
		o.front.set(func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
			if strings.HasSuffix(r.URL.Path, resource) {
				http.Error(w, "text that must not be quoted", http.StatusForbidden)
			} else {
				cluster.ServeHTTP(w, r)
			}
		})
	}
	forbid("/machines")
	o.apply("fixed", oneZone, "replicas: 0")
	if message := o.awaitReason("fixed", poolv1.AccessDeniedReason); !strings.Contains(message, "may not list the Machine objects") || strings.Contains(message, "quoted") {
		t.Error(message)
	}
	forbid("autoscalers")
	o.awaitReady("fixed", 0)
	o.apply("auto", oneZone, "autoscaling: {minReplicas: 0, maxReplicas: 1}")
	o.wantText(o.awaitReason("auto", poolv1.AccessDeniedReason), "Autoscaler objects")
}

func TestAPoolStaysInTheClusterThatItFirstReached(t *testing.T) {
	t.Parallel()
	o := newOperator(t, openshift.AWS)
	o.apply("p", oneZone, "replicas: 0")
	o.awaitReady("p", 0)
	other := o.newFront(o.cluster)
	other.set(func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if !strings.Contains(r.URL.Path, "infrastructures") {
			cluster.ServeHTTP(w, r)
			return
		}
		reply := httptest.NewRecorder()
		cluster.ServeHTTP(reply, r)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, strings.ReplaceAll(reply.Body.String(), o.description.InfrastructureName, "another"))
	})
	o.secret("kubeconfig", map[string]string{"kubeconfig": other.kubeconfig})
	o.wantText(o.awaitReason("p", poolv1.ClusterChangedReason), "now points to another")
	o.must(o.hub.Delete(t.Context(), o.ref("p")))
	o.awaitReason("p", poolv1.DeletionBlockedReason)
	if other.writes.Load() > 0 {
		t.Error("the other cluster was written to")
	}
}
