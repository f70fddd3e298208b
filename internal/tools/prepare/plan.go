// Package prepare sets a Proxmox VE or a MAAS up for Nodeyard. It reads the site with an admin's credentials,
// plans only what is missing, and takes nothing away.
package prepare

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/nodeyard/nodeyard/internal/cli/prompt"
)

// comment marks what this package makes.
const comment = "Made by nodeyard prepare"

// Options are those of both back ends.
type Options struct {
	// URL is the site's. By default it is the one in the credentials file.
	URL string
	// File is the path of the credentials file.
	File string
	// CAFile or Fingerprint vouch for a certificate that the system does not know.
	CAFile, Fingerprint string
	// AdminFile holds the admin's password, token or key.
	AdminFile string
	// User and Pool are empty unless the operator has named them.
	User, Pool string
	// Print writes the vendor's commands to Out, and changes nothing.
	Print bool

	Getenv    func(string) string
	Transport func(*tls.Config) http.RoundTripper
	// Prompter gets all that is meant for a person, and Out only the commands.
	Prompter *prompt.Prompter
	Out      io.Writer
}

func (o Options) sayf(format string, args ...any) { o.Prompter.Say(fmt.Sprintf(format, args...)) }

// step is one change: what is shown of it, the vendor's command for it, and the calls that make it.
type step struct {
	text string
	// command is a line for a POSIX shell. A step that only writes the file has none.
	command string
	do      func(context.Context) error
}

// plan is all that a run would change.
type plan struct {
	steps    []step
	warnings []string
}

func (p *plan) add(s step) { p.steps = append(p.steps, s) }

func (p *plan) warnf(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

func (p *plan) commands() []string {
	var lines []string
	for _, s := range p.steps {
		if s.command != "" {
			lines = append(lines, s.command)
		}
	}
	return lines
}

// ErrDeclined is returned if the operator does not agree to the plan.
var ErrDeclined = errors.New("stopped, and nothing was changed")

// carryOut shows a plan, asks, and makes it. Each step leaves a state from which the next run goes on.
func (o Options) carryOut(ctx context.Context, p *plan, file *store) error {
	if len(p.steps) > 0 && !o.Print {
		o.sayf("\nThe plan:")
		for _, s := range p.steps {
			// Wrapped lines are indented below their step.
			o.sayf("  + %s", strings.TrimLeft(prompt.Wrap("    "+s.text, prompt.Columns), " "))
		}
		o.sayf("")
	}
	for _, warning := range p.warnings {
		o.sayf("Warning: %s", warning)
	}
	switch {
	case o.Print && len(p.commands()) > 0:
		return o.print(p.commands())
	case o.Print, len(p.steps) == 0:
		o.sayf("The site is prepared already. There is nothing to change.")
		return nil
	}
	if agreed, err := o.Prompter.Confirm(ctx, "Make these changes?"); err != nil {
		return err
	} else if !agreed {
		return ErrDeclined
	}
	unlock, err := file.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	for i, s := range p.steps {
		if err := s.do(ctx); err != nil {
			return fmt.Errorf("step %d of %d failed (%s): %w\nThe steps before it are done. Run the same command again to go on", i+1, len(p.steps), s.text, err)
		}
	}
	o.sayf("Done. The credentials are in %s.", file.path)
	return nil
}

// print has the commands stop at the first that fails, also when they are pasted. Otherwise a pool or a role that is
// somebody else's would be granted all the same.
func (o Options) print(lines []string) error {
	_, err := fmt.Fprintf(o.Out, "(\nset -e\n%s\n)\n", strings.Join(lines, "\n"))
	return err
}

// shell joins words so that a POSIX shell passes each as it is.
func shell(words ...string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@=,"
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; word == "" || strings.Trim(word, plain) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
