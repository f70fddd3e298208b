package sandbox_test

import (
	"fmt"
	"strings"
	"testing"
)

// None of these Pods gets as far as needing kubemark, so the test compiles nothing.
func TestAKubemarkPodThatCannotRunSaysWhy(t *testing.T) {
	t.Parallel()
	needsKubemarkPods(t)
	u := userOfShared(t, "pod-runner")
	u.await("the default service account", func() bool {
		_, err := u.try("", "kubectl get -n $NS serviceaccount default")
		return err == nil
	})
	create := func(name, labels, volume string) {
		u.apply(fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: %s, labels: {%s}}
spec:
  containers:
    - name: hollow-node
      image: sandbox.invalid/kubemark
      command: [/kubemark, --morph=kubelet, --use-host-image-service=false]
      volumeMounts: [{name: access, mountPath: /kubeconfig}]
  volumes: [{name: access, %s}]
`, name, labels, volume))
	}
	awaitPending := func(name, why string) {
		u.await(name+" to say "+why, func() bool {
			status := u.sh("kubectl get -n $NS pod %s -o jsonpath='{.status.phase} {..message}'", name)
			return strings.HasPrefix(status, "Pending") && strings.Contains(status, why)
		})
	}
	const hollow, fromSecret = "app: hollow-node", "secret: {secretName: access}"
	create("other", "", fromSecret)
	create("mounts", hollow, "hostPath: {path: /nonexistent}")
	create("waits", hollow, fromSecret)
	awaitPending("mounts", "nothing from the host")
	awaitPending("waits", `"access" not found`)

	u.sh("kubectl delete -n $NS pod waits --timeout %s", patience)
	u.sh("kubectl create -n $NS secret generic access --from-literal kubeconfig={")
	create("waits", hollow, fromSecret)
	awaitPending("waits", "is not a kubeconfig")

	if touched := u.sh("kubectl get -n $NS pod other -o jsonpath='{.spec.nodeName}{.status.conditions}'"); touched != "" {
		u.Errorf("a Pod that is no hollow node's got %s", touched)
	}
	u.sh("kubectl delete -n $NS pods --all --timeout %s", patience)
}
