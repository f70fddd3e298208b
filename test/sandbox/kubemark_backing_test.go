package sandbox_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// kubemarkRights are the least that a backing cluster's user needs in its namespace, in order.
var kubemarkRights = []string{
	"create pods", "create secrets", "delete pods", "delete secrets", "get pods", "get secrets", "list pods", "list secrets", "update secrets",
}

// hollowBacked is a machine whose Pod is to run in another cluster, and the Secret for that.
func hollowBacked(name, server, caBase64, token, namespace string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {name: %s}
stringData:
  namespace: %s
  kubeconfig: |
    current-context: c
    contexts: [{name: c, context: {cluster: c, user: c}}]
    clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %q}}]
    users: [{name: c, user: {token: %q}}]
`, name, namespace, server, caBase64, token) + hollowMachine(name, fmt.Sprintf(`"kubemarkHollowPodClusterSecretRef":{"name":%q}`, name))
}

func kubemarkUnreachableBacking(u user) {
	const name, server = "unreachable", "https://198.18.200.9:6443"
	u.apply(hollowBacked(name, server, "", "none", u.namespace))
	u.hollowWantNothingMade(u.hollowAwait(name, infrav1.BackendUnreachableReason), server)
	u.sh("kubectl delete -n $NS machine,secret %s --timeout %s", name, patience)
}

// hollowGrantor gives a backing cluster's user only those rights that a machine's conditions ask for.
type hollowGrantor struct {
	user
	backing user
	machine string
	granted []string
}

var hollowLackedRight = regexp.MustCompile(`cannot (\w+) resource "(\w+)"`)

func (g *hollowGrantor) grantUntil(what string, holds func() bool) {
	g.Helper()
	g.await(what, func() bool {
		machine := &infrav1.KubemarkMachine{}
		g.get(g.machine, machine)
		for _, condition := range machine.Status.Conditions {
			lacked := hollowLackedRight.FindStringSubmatch(condition.Message)
			if lacked == nil || slices.Contains(g.granted, lacked[1]+" "+lacked[2]) {
				continue
			}
			g.granted = append(g.granted, lacked[1]+" "+lacked[2])
			g.Logf("granting %s %s for: %s", lacked[1], lacked[2], condition.Message)
			g.backing.sh(`kubectl create -n $NS role %[1]s-%[2]s --verb %[1]s --resource %[2]s
				kubectl create -n $NS rolebinding %[1]s-%[2]s --role %[1]s-%[2]s --serviceaccount $NS:hollow`, lacked[1], lacked[2])
			// A misconfigured machine is retried slowly, unless it changes.
			g.sh("kubectl annotate -n $NS kubemarkmachine %s --overwrite example.com/rights=%d", g.machine, len(g.granted))
		}
		return holds()
	})
}

// The backing cluster is another namespace of the management cluster.
func kubemarkLeastRights(u user) {
	const name = "backed"
	backing := newUser(u.T, u.folder, "kubemark-backing")
	backing.sh("kubectl label namespace $NS %s; kubectl create -n $NS serviceaccount hollow", kubemarkRestricted)
	token := backing.sh("kubectl create -n $NS token hollow")
	server, ca, _ := strings.Cut(u.sh("kubectl config view --raw -o jsonpath='{..server} {..certificate-authority-data}'"), " ")

	// The gateway, which the sandbox's manager must use, does not lead to the management cluster.
	u.sh("nodeyard sandbox fault stop-manager")
	defer u.sh("nodeyard sandbox fault start-manager")
	defer u.startManager("--backend-proxy=")()

	u.apply(hollowBacked(name, server, ca, token, backing.namespace))
	examine := func() string { return u.doctor("", "-n $NS --manager-arg=--backend-proxy=", false) }
	u.wantText(examine(), `cannot list resource "secrets"`, "Remedy: check that the namespace exists")
	g, machine := &hollowGrantor{user: u, backing: backing, machine: name}, &infrav1.KubemarkMachine{}
	g.grantUntil("the machine to run", func() bool { return u.get(name, machine) && machine.Status.Ready })
	u.hollowAwaitLink(name, name)
	if there, here := backing.hollowParts(name), u.hollowParts(name); len(there) != 2 || len(here) != 0 || machine.Spec.Claim.Server != server {
		u.Errorf("the backing namespace has %v and the machine's %v, on %s", there, here, machine.Spec.Claim.Server)
	}

	// These are rights that nothing has missed so far.
	u.wantText(examine(), "user may not delete pods, delete secrets, ", "update secrets")

	first, identity := u.hollowCertificate(machine), &corev1.Secret{}
	u.hollowPart(machine, identity)
	backing.sh("kubectl annotate -n $NS secret %s --overwrite nodeyard.io/expires=%s", identity.Name, time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
	g.grantUntil("the certificate to be renewed", func() bool { return !u.hollowCertificate(machine).Equal(first) })

	u.sh("kubectl delete -n $NS machine %s --wait=false", name)
	g.grantUntil("the machine to go", func() bool { return !u.get(name, machine) })
	if left := backing.hollowParts(""); len(left) > 0 {
		u.Errorf("%v are left", left)
	}
	if slices.Sort(g.granted); !slices.Equal(g.granted, kubemarkRights) {
		u.Errorf("the machine asked for %q, want %q", g.granted, kubemarkRights)
	}
	u.sh("kubectl delete -n $NS machine,secret %s --ignore-not-found --timeout %s", name, patience)
	u.sh("kubectl delete namespace %s --timeout %s", backing.namespace, patience)
}
