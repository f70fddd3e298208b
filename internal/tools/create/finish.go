package create

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/cluster-api/util/kubeconfig"

	"github.com/nodeyard/nodeyard/internal/sandbox"
	"github.com/nodeyard/nodeyard/internal/tools/pivot"
)

// await follows the machines, writes the kubeconfig, and moves the cluster into itself if it is to manage itself.
func (r *run) await(ctx context.Context, m management, images []string) error {
	r.User.Step("Waiting for the machines")
	waiting, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	err := r.User.Follow(waiting, Watch{Management: m, Cluster: r.key(), Images: images, Initialized: func(ctx context.Context) (string, error) {
		// Nodes do not become Ready before the user has used it.
		if err := r.writeKubeconfig(ctx, m); err != nil || !r.lacksCNI() {
			return "", err
		}
		return "The API server answers. Install your CNI plugin now, since no Node is Ready without one:\n  export KUBECONFIG=" + sandbox.ShellQuote(r.path(kubeconfigFile)), nil
	}})
	if err != nil && errors.Is(waiting.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("the machines are not all available after %s: see above for what each one waits for", r.Timeout)
	} else if err != nil {
		return err
	}
	r.record.Phase = available
	if err := errors.Join(r.save(), r.writeKubeconfig(ctx, m)); err != nil {
		return err
	}
	switch {
	case r.record.Management != nil:
		r.sayManaged()
	case r.Registry.Name == "":
		r.sayBootstrapped()
	default:
		return r.move(ctx)
	}
	return nil
}

func (r *run) lacksCNI() bool {
	var cni string
	if b, err := r.readBlueprint(); err == nil {
		b.variable("cni", &cni)
	}
	return cni == None && r.record.Phase != available
}

func (r *run) move(ctx context.Context) error {
	r.User.Step("Moving the cluster into itself")
	if err := r.bootstrap.Finish(ctx); err != nil {
		return err
	}
	if err := r.writeKubeconfig(ctx, management{}); err != nil {
		return err
	}
	r.saySelfManaged()
	return nil
}

// writeKubeconfig needs m only if that is the user's own. It leaves a file that the user has changed since.
func (r *run) writeKubeconfig(ctx context.Context, m management) (err error) {
	var content []byte
	if r.record.Management == nil {
		content, err = r.bootstrap.Kubeconfig(ctx)
	} else if content, err = kubeconfig.FromSecret(ctx, m, r.key()); err == nil {
		content, err = r.Site.Reach(content)
	}
	if err != nil {
		return fmt.Errorf("reading the cluster's kubeconfig: %w", err)
	}
	if !r.mayWrite(kubeconfigFile, content) {
		return nil
	}
	return r.write(map[string][]byte{kubeconfigFile: content})
}

func (r *run) quoted(name string) string { return sandbox.ShellQuote(shown(r.path(name))) }

// deletion is the command that deletes a cluster which does not manage itself.
func (r *run) deletion() string {
	command := "kubectl"
	if own := r.record.Management; own != nil {
		command += " --context " + sandbox.ShellQuote(own.Context)
		if len(own.Kubeconfigs) == 1 && own.Kubeconfigs[0] != clientcmd.RecommendedHomeFile {
			command += " --kubeconfig " + sandbox.ShellQuote(shown(own.Kubeconfigs[0]))
		}
	} else {
		command += ` --kubeconfig "$B/kubeconfig"`
	}
	if r.record.Namespace != metav1.NamespaceDefault {
		command += " -n " + r.record.Namespace
	}
	if !exists(r.path(clusterFile)) {
		return command + " delete cluster " + r.Name
	}
	return command + " delete -f " + r.quoted(clusterFile)
}

func (r *run) say(paragraphs ...string) { r.User.Say("\n" + strings.Join(paragraphs, "\n\n")) }

func (r *run) ready() string {
	return fmt.Sprintf("The cluster %s is ready:\n  kubectl --kubeconfig %s get nodes", r.Name, r.quoted(kubeconfigFile))
}

func (r *run) sayDrafted() {
	r.say(fmt.Sprintf("Nothing has been applied. Read or edit %s, and then run:\n  nodeyard create cluster %s", shown(r.path(clusterFile)), r.Name+r.flagsToKeep()))
}

// flagsToKeep are those that the record does not stand in for.
func (r *run) flagsToKeep() string {
	var flags strings.Builder
	for _, flag := range [][2]string{{"kubeconfig", r.Kubeconfig}, {"context", r.Context}, {"registry", r.Registry.Name}, {"pull-credentials", r.Registry.PullCredentials}} {
		if flag[1] != "" {
			fmt.Fprintf(&flags, " --%s %s", flag[0], sandbox.ShellQuote(flag[1]))
		}
	}
	if r.Bootstrap {
		flags.WriteString(" --bootstrap")
	}
	return flags.String()
}

func (r *run) sayManaged() {
	r.say(r.ready(), fmt.Sprintf("Its management cluster is %s. To delete the cluster and its machines:\n  %s", r.record.Management.Context, r.deletion()))
}

func (r *run) onlyRecord() string {
	return "The only record of its machines is the bootstrap cluster on this computer. Do not delete its directory:\n  " + r.bootstrap.BootstrapDir()
}

// deleteTrial uses the bootstrap cluster's own kubectl, since the user may have none.
func (r *run) deleteTrial() string {
	dir := r.bootstrap.BootstrapDir()
	return fmt.Sprintf("To delete the cluster and its machines instead:\n  B=%s\n  %s\n  nodeyard sandbox down --dir \"$B\"",
		sandbox.ShellQuote(dir), `"$B"/bin/`+r.deletion())
}

func (r *run) sayBootstrapped() {
	r.say(r.ready(), r.onlyRecord(),
		fmt.Sprintf("Nothing heals the cluster while the bootstrap cluster is stopped. After a reboot, run this command again to start it.\n\nTo make the cluster manage itself, name a registry that you can push to and it can pull from:\n  nodeyard create cluster %s --registry HOST/PATH", r.Name),
		r.deleteTrial())
}

func (r *run) saySelfManaged() {
	var renewal string
	if ends := expiry(r.path(kubeconfigFile)); !ends.IsZero() {
		renewal = fmt.Sprintf("\n\nThe kubeconfig expires on %s. The cluster renews its own copy, so fetch that twice a year:\n  clusterctl get kubeconfig %s -n %s --kubeconfig %s",
			ends.Format(time.DateOnly), r.Name, r.record.Namespace, r.quoted(kubeconfigFile))
	}
	r.say(r.ready()+renewal, "It manages itself, and so holds the only record of its machines: back it up. To delete it, see \"Delete the cluster\" in docs/guides/self-managed.md.")
}

// sayWhatIsLeft follows an error or an interruption.
func (r *run) sayWhatIsLeft() {
	var stage pivot.Stage
	if r.bootstrap != nil {
		stage = r.bootstrap.Stage()
	}
	const again = "The same command goes on from here."
	switch {
	case stage == pivot.Moving:
		r.say("The move has not finished, and nothing may be managing the machines until it has. " + again + " Until then, keep this directory:\n  " + r.bootstrapDir())
	case stage == pivot.InBootstrap && r.record.Phase == drafted:
		r.say("No machine has been made. " + again + " To stop the bootstrap cluster instead:\n  nodeyard sandbox down --dir " + sandbox.ShellQuote(r.bootstrap.BootstrapDir()))
	case stage == pivot.InBootstrap:
		r.say("The cluster "+r.Name+" stays as it is. "+again, r.onlyRecord(), r.deleteTrial())
	case r.record.Phase != drafted && r.record.Phase != available && r.record.Management != nil && !r.DryRun:
		r.say(fmt.Sprintf("The management cluster %s keeps working on the cluster %s. %s", r.record.Management.Context, r.Name, again))
	}
}
