package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/nodeyard/nodeyard/internal/cli/prompt"
	"github.com/nodeyard/nodeyard/internal/tools/create"
	"github.com/nodeyard/nodeyard/internal/tools/diagnostics"
	"github.com/nodeyard/nodeyard/internal/tools/doctor"
)

// terminalUser implements create.User, within 80 columns.
type terminalUser struct {
	prompter *prompt.Prompter
	out      io.Writer
}

func (u terminalUser) Ask(ctx context.Context, q create.Question) (string, error) {
	// All but the last line explains the question, and is not repeated after a bad answer.
	if i := strings.LastIndex(q.Text, "\n"); i >= 0 {
		u.prompter.Say(q.Text[:i])
		q.Text = q.Text[i+1:]
	}
	question := prompt.Question{Text: q.Text, Flag: q.Flag, Check: q.Check}
	if len(q.Options) == 0 {
		return u.prompter.Ask(ctx, question)
	}
	options := make([]prompt.Option, len(q.Options))
	for i, option := range q.Options {
		options[i] = prompt.Option(option)
	}
	return u.prompter.Choose(ctx, question, options)
}

func (u terminalUser) Confirm(ctx context.Context, text string) (bool, error) {
	return u.prompter.Confirm(ctx, text)
}

func (u terminalUser) Step(text string) { u.hanging("==> ", text) }

func (u terminalUser) Progress(text string) { u.hanging("    ", text) }

func (u terminalUser) Say(text string) {
	for line := range strings.SplitSeq(text, "\n") {
		if !strings.HasPrefix(line, "  ") {
			line = prompt.Wrap(line, prompt.Columns)
		}
		fmt.Fprintln(u.out, line)
	}
}

// hanging prints text after a label, and indents its further lines as far.
func (u terminalUser) hanging(label, text string) { u.colored(plain, label, text) }

func (u terminalUser) colored(c color, label, text string) {
	wrapped := prompt.Wrap(printable(text), prompt.Columns-len(label))
	fmt.Fprintln(u.out, colorsFor(u.out).of(c, label)+strings.ReplaceAll(wrapped, "\n", "\n"+strings.Repeat(" ", len(label))))
}

func (u terminalUser) ShowFacts(facts []create.Fact) {
	fmt.Fprintln(u.out)
	for _, fact := range facts {
		u.hanging(fmt.Sprintf("  %-15s", fact.Label), fact.Value)
	}
	fmt.Fprintln(u.out)
}

func (u terminalUser) ShowFindings(findings diagnostics.List) {
	for _, f := range findings {
		label, text := string(f.Level), f.Problem
		if f.Level == doctor.Fault {
			label = "Problem"
		}
		if len(f.Objects) > 0 {
			text += " (" + strings.Join(f.Objects, ", ") + ")"
		}
		u.showProblem(levelColors[f.Level], label, text, f.Remedy)
	}
}

func (u terminalUser) showProblem(c color, label, problem, remedy string) {
	u.colored(c, label+": ", problem)
	u.hanging(fmt.Sprintf("%*s: ", len(label), "Remedy"), remedy)
}
