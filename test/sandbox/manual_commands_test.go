package sandbox_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox"
	"github.com/nodeyard/nodeyard/test/support/manual"
)

// harmless is how a command ends that is right, but has no permission, file or object to work on.
var harmless = regexp.MustCompile(`[Ff]orbidden|does not exist|no such file|no objects passed|not found`)

// dryRun has the real kubectl or clusterctl read a command. As a user with no permissions, kubectl also
// looks the resource types up, and then changes nothing.
func (u user) dryRun(command manual.Command) error {
	args := slices.Clone(command.Args)
	elsewhere := slices.ContainsFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "--kubeconfig") || strings.HasPrefix(arg, "--context") || strings.Contains(arg, "://") || strings.Contains(arg, "openshift")
	})
	onlyFlags := command.Program != "kubectl" || elsewhere || slices.Contains(args, "config") || slices.Contains(args, "-k")
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	if onlyFlags {
		args = append(args, "--help")
	} else {
		args = append(args, "--as", "nobody")
	}
	for i, arg := range args {
		// A variable that stands alone may hold KIND/NAME.
		if arg == manual.Unknown && i == 1 {
			arg = "machine/" + arg
		}
		args[i] = sandbox.ShellQuote(arg)
	}
	_, err := u.try("", fmt.Sprintf("cd %s\n%s %s", sandbox.ShellQuote(u.TempDir()), command.Program, strings.Join(args, " ")))
	if err != nil && (onlyFlags || !harmless.MatchString(err.Error())) {
		return fmt.Errorf("%s: %w", command.Place, err)
	}
	return nil
}

func TestTheManualsCommandsPassADryRun(t *testing.T) {
	u, seen := userOfShared(t, "default"), map[string]bool{}
	for _, page := range manual.Pages(t) {
		for _, block := range page.BlocksIn("sh") {
			commands, _ := block.Commands() // test/manual reports a block that is not shell.
			for _, command := range commands {
				line := fmt.Sprint(command.Program, command.Args)
				if !seen[line] && (command.Program == "kubectl" || command.Program == "clusterctl") {
					seen[line] = true
					if err := u.dryRun(command); err != nil {
						t.Error(err)
					}
				}
			}
		}
	}
	if t.Logf("checked %d commands", len(seen)); len(seen) == 0 {
		t.Error("no command was found")
	}
	for _, wrong := range []string{"kubectl get proxmoxvms", "kubectl wait cluster/mine --until ready", "kubectl get machines -o jsonpath={.a", "clusterctl move --to x"} {
		if words := strings.Fields(wrong); u.dryRun(manual.Command{Program: words[0], Args: words[1:]}) == nil {
			t.Errorf("%q passes", wrong)
		}
	}
}
