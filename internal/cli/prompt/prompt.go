// Package prompt asks questions in a terminal, and says which flag answers them where there is none.
package prompt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"

	"github.com/nodeyard/nodeyard/internal/cli/escape"
)

// ErrInterrupted is returned if the user ends the input or interrupts the command at a question.
var ErrInterrupted = errors.New("stopped at a question")

// Prompter asks the questions of one command.
type Prompter struct {
	in  io.Reader
	out io.Writer
	// interactive is false if nobody is there to answer.
	interactive bool
	yes         bool
}

// New reads answers from in, if that is a terminal. With yes, it confirms and takes defaults without asking.
func New(in io.Reader, out io.Writer, yes bool) *Prompter {
	_, interactive := terminal(in)
	return &Prompter{in: in, out: out, interactive: interactive, yes: yes}
}

// Scripted takes the lines of answers as if they were typed. It is for tests.
func Scripted(answers io.Reader, out io.Writer, yes bool) *Prompter {
	return &Prompter{in: answers, out: out, interactive: true, yes: yes}
}

func terminal(in io.Reader) (fd int, is bool) {
	file, is := in.(*os.File)
	if !is {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

// Interactive reports whether somebody can answer.
func (p *Prompter) Interactive() bool { return p.interactive }

// Question asks for one value.
type Question struct {
	// Text has no final colon, as in "Addresses for the machines".
	Text string
	// Default, if there is one, is the answer to an empty line and to --yes.
	Default string
	// Flag says how to answer without a terminal, as in "--addresses". It follows "pass" in the error.
	Flag string
	// Check may refuse an answer. The question is then asked again.
	Check func(answer string) error
}

func (q Question) check(answer string) error {
	switch {
	case answer == "":
		return errors.New("an answer is needed")
	case q.Check != nil:
		return q.Check(answer)
	}
	return nil
}

func (q Question) unanswered() error {
	return fmt.Errorf("cannot ask %q without a terminal: pass %s", q.Text, q.Flag)
}

// Ask returns an answer that is not empty and passes the check.
func (p *Prompter) Ask(ctx context.Context, q Question) (string, error) {
	if p.yes && q.Default != "" {
		return q.Default, q.check(q.Default)
	}
	label := q.Text
	if q.Default != "" {
		label += " [" + q.Default + "]"
	}
	return p.repeat(ctx, q, label+":", p.line)
}

// Secret is Ask without an echo or a default.
func (p *Prompter) Secret(ctx context.Context, q Question) (string, error) {
	q.Default = ""
	return p.repeat(ctx, q, q.Text+":", p.hiddenLine)
}

// Confirm asks a question such as "Make these changes?". Only "y", "yes" and --yes agree.
func (p *Prompter) Confirm(ctx context.Context, text string) (bool, error) {
	if p.yes {
		return true, nil
	}
	return p.ConfirmInPerson(ctx, text, "--yes")
}

// ConfirmInPerson is Confirm for what --yes must not agree to. The flag is as in a Question.
func (p *Prompter) ConfirmInPerson(ctx context.Context, text, flag string) (bool, error) {
	answer, err := p.repeat(ctx, Question{Text: text, Default: "n", Flag: flag, Check: func(answer string) error {
		if !slices.Contains([]string{"y", "yes", "n", "no"}, strings.ToLower(answer)) {
			return errors.New("answer y or n")
		}
		return nil
	}}, text+" [y/N]", p.line)
	return err == nil && strings.EqualFold(answer[:1], "y"), err
}

// Option is one of the answers to Choose.
type Option struct {
	Value string
	// Note is shown beside the value, as in "zfspool, 812 GiB free".
	Note string
}

// Choose returns the value of one option, which the user gives by its number or its value. It does not ask if
// there is only one.
func (p *Prompter) Choose(ctx context.Context, q Question, options []Option) (string, error) {
	var values []string
	width := 0
	for _, option := range options {
		values, width = append(values, option.Value), max(width, len(option.Value))
	}
	switch {
	case len(options) == 0:
		return "", fmt.Errorf("%s: there is nothing to choose from", q.Text)
	case len(options) == 1:
		return values[0], q.check(values[0])
	case p.yes && q.Default != "":
		return q.Default, q.check(q.Default)
	case !p.interactive:
		return "", fmt.Errorf("%w with one of %s", q.unanswered(), strings.Join(values, ", "))
	}
	p.Say(q.Text + ":")
	for i, option := range options {
		p.Say(strings.TrimRight(fmt.Sprintf("  %d) %-*s  %s", i+1, width, option.Value, option.Note), " "))
	}
	// A value that is a number, such as a VLAN, wins over a position.
	valueOf := func(answer string) string {
		if n, err := strconv.Atoi(answer); err == nil && n >= 1 && n <= len(values) && !slices.Contains(values, answer) {
			return values[n-1]
		}
		return answer
	}
	answer, err := p.Ask(ctx, Question{Text: "Number or name", Default: q.Default, Flag: q.Flag, Check: func(answer string) error {
		if !slices.Contains(values, valueOf(answer)) {
			return fmt.Errorf("give a number from 1 to %d, or a name from the list", len(values))
		}
		return q.check(valueOf(answer))
	}})
	return valueOf(answer), err
}

// Say prints text, wrapped to fit.
func (p *Prompter) Say(text string) { fmt.Fprintln(p.out, Wrap(printable(text), Columns)) }

func printable(text string) string { return string(escape.Controls([]byte(text))) }

// reader shows a label, and returns the line that is typed after it.
type reader func(ctx context.Context, label string) (string, error)

func (p *Prompter) repeat(ctx context.Context, q Question, label string, read reader) (string, error) {
	if !p.interactive {
		return "", q.unanswered()
	}
	for {
		answer, err := read(ctx, Wrap(printable(label), Columns-1)+" ")
		if err != nil {
			fmt.Fprintln(p.out)
			return "", err
		}
		if answer == "" {
			answer = q.Default
		}
		if err = q.check(answer); err == nil {
			return answer, nil
		}
		p.Say("  " + sentence(err.Error()))
	}
}

func sentence(text string) string {
	// A first word such as "vmbr0" is a name, and keeps its case.
	if first, _, _ := strings.Cut(text, " "); first != "" && strings.Trim(first, "abcdefghijklmnopqrstuvwxyz") == "" {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return strings.TrimSuffix(text, ".") + "."
}
