package sandbox_test

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"

	"github.com/nodeyard/nodeyard/internal/manager"
)

// TestLongFailoverAndPausing share the mixed example. They stop the manager and count everyone's
// writes, so they have the sandbox to themselves.
func TestLongFailoverAndPausing(t *testing.T) {
	long(t)
	u := userOfShared(t, "failover-and-pausing")
	u.applyRendered(u.mixedExample())
	u.awaitAtRest(mixedMachines)
	u.live([]step{
		{"a standby finishes the scale-up of a leader that was killed", failOverInScaleUp},
		{"a pause stops a scale-up, which goes on afterwards", pauseScaleUp},
		{"a pause stops a deletion, which goes on afterwards", pauseDeletion},
	})
}

// candidate is a manager of the test's own that takes part in an election.
type candidate struct {
	*exec.Cmd
	log string
}

func (u user) startCandidate() candidate {
	u.Helper()
	flags := "--leader-elect --leader-elect-resource-namespace $NS --namespace $NS --health-addr 0 --diagnostics-address 0 --busy-poll-interval 1s --rest-poll-interval 5s"
	for _, b := range manager.Backends {
		flags += " --" + b.Name + "-settle-time 15s"
	}
	command := u.command("HTTPS_PROXY=$NODEYARD_SANDBOX_PROXY exec nodeyard manager --backend-proxy $NODEYARD_SANDBOX_PROXY " + flags)
	log, err := os.CreateTemp(u.folder.Logs(), "candidate-*.log")
	u.must(err)
	defer log.Close()
	command.Stdout, command.Stderr = log, log
	u.must(command.Start())
	// The end of the test's context kills it.
	u.Cleanup(func() { _ = command.Wait() })
	return candidate{command, log.Name()}
}

func (c candidate) hasLogged(text string) bool {
	log, _ := os.ReadFile(c.log)
	return strings.Contains(strings.ToLower(string(log)), text)
}

func failOverInScaleUp(u user) {
	const standingBy, working = "attempting to acquire leader lease", "starting workers"
	holder := func() string {
		lease := &coordinationv1.Lease{}
		u.get("nodeyard-manager", lease)
		return ptr.Deref(lease.Spec.HolderIdentity, "")
	}
	others := len(u.inventory().Instances) - len(u.instanceLives())
	lives := u.instanceLives()
	u.sh("nodeyard sandbox fault stop-manager")
	defer u.sh("nodeyard sandbox fault start-manager")
	leader := u.startCandidate()
	u.await("a leader", func() bool { return leader.hasLogged(working) })
	standby, firstHolder := u.startCandidate(), holder()
	u.await("a standby", func() bool { return standby.hasLogged(standingBy) })

	u.scaleMixed(3, "proxmox", "maas")
	u.scaleMixed(2, "hivelocity", "kubemark")
	u.await("several machines to be half made", func() bool { return u.halfMade() >= 3 })
	if standby.hasLogged(working) {
		u.Error("both managers are at work")
	}
	u.must(leader.Process.Signal(syscall.SIGKILL))
	killed := time.Now()
	if u.halfMade() == 0 {
		u.Fatal("the leader died too late to leave the standby anything")
	}
	u.await("another leader", func() bool { return holder() != firstHolder })
	u.Logf("the standby took over after %s", time.Since(killed).Round(time.Second))

	want := map[string]int{"proxmox": 4, "maas": 3, "hivelocity": 2, "kubemark": 2}
	u.awaitAtRest(want)
	u.awaitHeartbeats("mixed", 11, time.Now())
	u.wantUndisturbed(lives)
	// awaitAtRest has found an instance for each machine, so any more would be a second one.
	if held := u.inventory().Instances; len(held) != others+len(lives)+5 || len(u.identities()) != want["kubemark"] {
		u.Errorf("five machines and a hollow one were added to %v, and there are %v and %v", lives, held, u.identities())
	}
	for _, machine := range u.machineObjects() {
		if failed := machine.Binding().Claim.FailedAttempts; len(failed) > 0 {
			u.Errorf("%s tried other instances first: %v", machine.GetName(), failed)
		}
	}
	u.must(standby.Process.Signal(syscall.SIGTERM))
	u.must(standby.Wait())
}
