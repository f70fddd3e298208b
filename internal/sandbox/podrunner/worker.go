package podrunner

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/nodeyard/nodeyard/internal/sandbox/process"
)

// These are shorter than a kubelet's, to match the simulators' speed.
const (
	retryInterval  = time.Second
	secretInterval = 10 * time.Second
	firstBackOff   = time.Second
	maxBackOff     = 30 * time.Second
)

// deletion is why a worker's life ends while the sandbox runs on.
type deletion struct {
	// deadline is when the process is killed.
	deadline time.Time
}

func (deletion) Error() string { return "the Pod is being deleted" }

// worker takes one Pod through its life.
type worker struct {
	runner  *Runner
	pod     *corev1.Pod
	pods    corev1client.PodInterface
	address netip.Addr
	// life ends when the Pod is deleted or the sandbox stops.
	life context.Context
	end  context.CancelCauseFunc

	pid, exits atomic.Int32

	// The rest belongs to the goroutine that runs work.
	plan      plan
	written   *access
	container corev1.ContainerStatus
	reported  corev1.PodStatus
}

func newWorker(ctx context.Context, r *Runner, pod *corev1.Pod, address netip.Addr) *worker {
	w := &worker{runner: r, pod: pod, pods: r.Client.CoreV1().Pods(pod.Namespace), address: address, reported: pod.Status, container: inheritedStatus(pod)}
	w.life, w.end = context.WithCancelCause(ctx)
	return w
}

func (w *worker) name() types.NamespacedName {
	return types.NamespacedName{Namespace: w.pod.Namespace, Name: w.pod.Name}
}

func (w *worker) root() string { return filepath.Join(w.runner.Dir, string(w.pod.UID)) }

// work returns when the Pod is gone, or when ctx ends, which leaves the Pod as it is.
func (w *worker) work(ctx context.Context) {
	var refusal error
	if w.plan, refusal = admit(w.pod.Spec); refusal == nil {
		refusal = w.runner.checkCells()
	}
	if refusal != nil {
		w.report(unschedulable(refusal))
	} else {
		w.bind()
		w.supervise(ctx)
	}
	<-w.life.Done()
	if err := os.RemoveAll(w.root()); err != nil {
		log.Print(err)
	}
	options := metav1.NewPreconditionDeleteOptions(string(w.pod.UID))
	options.GracePeriodSeconds = new(int64)
	w.persist(ctx, func() error { return w.pods.Delete(ctx, w.pod.Name, *options) })
}

// persist repeats a call until it succeeds, is too late to matter, or ctx ends.
func (w *worker) persist(ctx context.Context, call func() error) {
	for ctx.Err() == nil {
		err := call()
		if err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err) || ctx.Err() != nil {
			return
		}
		log.Printf("Pod %s/%s: %v", w.pod.Namespace, w.pod.Name, err)
		sleep(ctx, retryInterval)
	}
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}

func (w *worker) bind() {
	if w.pod.Spec.NodeName != "" {
		return
	}
	w.persist(w.life, func() error {
		return w.pods.Bind(w.life, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: w.pod.Name, UID: w.pod.UID}, Target: corev1.ObjectReference{Kind: "Node", Name: nodeName},
		}, metav1.CreateOptions{})
	})
}

// supervise keeps the process running for the worker's life.
func (w *worker) supervise(ctx context.Context) {
	// The kernel sends the parent-death signal when the starting thread ends, not the process.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for backOff := firstBackOff; w.life.Err() == nil; backOff = min(2*backOff, maxBackOff) {
		program, err := w.prepare()
		if err != nil {
			return
		}
		started := metav1.Now()
		ended, err := w.run(ctx, program)
		if err != nil {
			ended = &corev1.ContainerStateTerminated{ExitCode: signalExitBase, Reason: "StartError", Message: err.Error()}
		}
		ended.StartedAt, ended.FinishedAt = started, metav1.Now()
		if time.Since(started.Time) > 2*maxBackOff {
			backOff = firstBackOff
		}
		w.exits.Add(1)
		w.container.LastTerminationState.Terminated = ended
		w.reportWaiting("CrashLoopBackOff", fmt.Sprintf("back-off %s restarting kubemark, which exited with code %d: %s", backOff, ended.ExitCode, ended.Message))
		sleep(w.life, backOff)
	}
}

// prepare waits for the Secret and the program, and fails only when the worker's life ends.
func (w *worker) prepare() (program string, err error) {
	err = wait.PollUntilContextCancel(w.life, retryInterval, true, func(context.Context) (bool, error) {
		err := w.syncSecret()
		reason := "CreateContainerConfigError"
		if err == nil {
			program, err = w.runner.Program()
			reason = "ErrImagePull"
		}
		if errors.Is(err, ErrBuilding) || apierrors.IsNotFound(err) {
			reason = "ContainerCreating"
		}
		if err != nil {
			w.reportWaiting(reason, err.Error())
		}
		return err == nil, nil
	})
	return program, err
}

func (w *worker) syncSecret() error {
	secret, err := w.runner.Client.CoreV1().Secrets(w.pod.Namespace).Get(w.life, w.plan.secret, metav1.GetOptions{})
	if err != nil {
		return err
	}
	current, err := w.plan.readAccess(w.plan.files(w.pod, secret))
	if err != nil {
		return fmt.Errorf("the file %s in the volume of Secret %s: %w", w.plan.kubeconfigKey, secret.Name, err)
	}
	if reflect.DeepEqual(w.written, &current) {
		return nil
	}
	if err = writeAccess(w.root(), current); err == nil {
		w.written = &current
	}
	return err
}

// run runs the process once.
func (w *worker) run(ctx context.Context, program string) (*corev1.ContainerStateTerminated, error) {
	if w.container.LastTerminationState.Terminated != nil {
		w.container.RestartCount++
	}
	logDir := filepath.Join(w.runner.LogDir, w.pod.Namespace, w.pod.Name)
	// Each run makes new folders in /tmp, and never looks at the old ones.
	if err := errors.Join(os.MkdirAll(logDir, 0o700), os.RemoveAll(filepath.Join(w.root(), "tmp"))); err != nil {
		return nil, err
	}
	output, err := process.OpenLog(filepath.Join(logDir, "kubemark.log"))
	if err != nil {
		return nil, err
	}
	defer output.Close()
	fmt.Fprintln(output, startLine)
	// It gets no process, since a stop signal that comes while one starts can be lost.
	if w.runner.freezer.isWrecked(w.name()) {
		w.reportState(corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}})
		<-w.life.Done()
		return &corev1.ContainerStateTerminated{ExitCode: signalExitBase + int32(syscall.SIGKILL), Reason: "Error"}, nil
	}
	started, err := w.runner.start(Cell{Root: w.root(), Program: program, Args: w.plan.args, Node: w.plan.node, Address: w.address}, output)
	if err != nil {
		return nil, err
	}
	defer w.runner.freezer.add(w.name(), started.Process)()
	w.pid.Store(int32(started.Process.Pid))
	defer w.pid.Store(0)
	exited := make(chan struct{})
	go func() {
		_ = started.Wait() // Its ProcessState says more.
		close(exited)
	}()
	w.reportState(corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}})
	w.attend(ctx, started.Process, exited)
	ended := termination(started.ProcessState, output)
	fmt.Fprintln(output, "--- kubemark ended:", started.ProcessState)
	return ended, nil
}

// attend keeps a process's Secret up to date, and ends it with the worker's life. It returns once it has exited.
func (w *worker) attend(ctx context.Context, running *os.Process, exited <-chan struct{}) {
	for w.life.Err() == nil {
		select {
		case <-exited:
			return
		case <-w.life.Done():
		case <-time.After(secretInterval):
			_ = w.syncSecret() // As under a kubelet, the files stay as they are if the Secret goes.
		}
	}
	// Signals fail only if the process has just exited by itself.
	if deleted, ok := errors.AsType[deletion](context.Cause(w.life)); ok {
		_ = running.Signal(syscall.SIGTERM)
		select {
		case <-exited:
		case <-ctx.Done():
		case <-time.After(time.Until(deleted.deadline)):
		}
	}
	_ = running.Kill()
	<-exited
}
