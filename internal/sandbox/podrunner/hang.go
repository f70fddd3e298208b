package podrunner

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"syscall"

	"k8s.io/apimachinery/pkg/types"
)

// Find returns the Pods that have a name, or whose Nodes have. Either may start with "namespace/".
func (r *Runner) Find(name string) (pods []types.NamespacedName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, w := range r.workers {
		names := []string{w.pod.Name, w.name().String()}
		if admitted, err := admit(w.pod.Spec); err == nil {
			names = append(names, admitted.node, w.pod.Namespace+"/"+admitted.node)
		}
		if slices.Contains(names, name) {
			pods = append(pods, w.name())
		}
	}
	return pods
}

// Hang freezes a Pod's process. The Pod stays Ready, and only its deletion helps.
func (r *Runner) Hang(pod types.NamespacedName) error { return r.freezer.freeze(pod, false) }

// Wreck is Hang, also for every later Pod of that name.
func (r *Runner) Wreck(pod types.NamespacedName) error { return r.freezer.freeze(pod, true) }

// freezer knows the running processes by their Pods' names.
type freezer struct {
	mu      sync.Mutex
	running map[types.NamespacedName]*os.Process
	wrecked map[types.NamespacedName]bool
}

func newFreezer() *freezer {
	return &freezer{running: map[types.NamespacedName]*os.Process{}, wrecked: map[types.NamespacedName]bool{}}
}

func (f *freezer) isWrecked(pod types.NamespacedName) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.wrecked[pod]
}

func (f *freezer) add(pod types.NamespacedName, process *os.Process) (remove func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.running[pod] = process
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.running[pod] == process {
			delete(f.running, pod)
		}
	}
}

func (f *freezer) freeze(pod types.NamespacedName, forGood bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if process := f.running[pod]; process == nil || process.Signal(syscall.SIGSTOP) != nil {
		return fmt.Errorf("the Pod %s is not running, so it cannot hang", pod)
	}
	if forGood {
		f.wrecked[pod] = true
	}
	return nil
}
