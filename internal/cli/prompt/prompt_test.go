package prompt_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/nodeyard/nodeyard/internal/cli/prompt"
)

var storages = []prompt.Option{{Value: "local-lvm", Note: "lvmthin"}, {Value: "ceph"}, {Value: "1"}}

func TestChoose(t *testing.T) {
	q := prompt.Question{Text: "Storage", Default: "ceph", Flag: "--storage"}
	for typed, want := range map[string]string{"\n": "ceph", " local-lvm\r\n": "local-lvm", "9\nzfs\n2\n": "ceph", "1\n": "1", "9\n": ""} {
		got, err := prompt.Scripted(strings.NewReader(typed), io.Discard, false).Choose(t.Context(), q, storages)
		if got != want || errors.Is(err, prompt.ErrInterrupted) != (want == "") {
			t.Errorf("%q gave %q, %v", typed, got, err)
		}
	}
	if _, err := prompt.New(strings.NewReader("2\n"), io.Discard, false).Choose(t.Context(), q, storages); err == nil || !strings.Contains(err.Error(), "pass --storage with one of local-lvm, ceph") {
		t.Errorf("without a terminal: %v", err)
	}
	if got, err := prompt.New(strings.NewReader(""), io.Discard, true).Choose(t.Context(), q, storages); got != "ceph" || err != nil {
		t.Errorf("--yes gave %q, %v", got, err)
	}
}

func TestOnlyAYesConfirms(t *testing.T) {
	for typed, want := range map[string]bool{"y\n": true, "YES\n": true, "\n": false, "yep\nn\n": false, "y": false} {
		if got, _ := prompt.Scripted(strings.NewReader(typed), io.Discard, true).ConfirmInPerson(t.Context(), "Trust it?", "--fingerprint"); got != want {
			t.Errorf("%q gave %v", typed, got)
		}
	}
}

func TestSayWrapsAndSpellsControlCharactersOut(t *testing.T) {
	var out strings.Builder
	prompt.Scripted(nil, &out, false).Say("  " + strings.Repeat("word ", 16) + "\x1b[2J")
	if want := "  " + strings.Repeat("word ", 14) + "word\n  word \\u001b[2J\n"; out.String() != want {
		t.Errorf("got %q", out.String())
	}
}

// onWrite stands for a person, who acts once the question shows.
type onWrite func()

func (f onWrite) Write(text []byte) (int, error) {
	if strings.Contains(string(text), "Password") {
		f()
	}
	return len(text), nil
}

func TestATerminalHidesASecretAndEchoesAgainAfterAnInterruption(t *testing.T) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skipf("there are no terminals here: %v", err)
	}
	defer keyboard.Close()
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	err = errors.Join(err, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	terminal, openErr := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	if err := errors.Join(err, openErr); err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	echoes := func() bool {
		state, err := unix.IoctlGetTermios(int(keyboard.Fd()), unix.TCGETS)
		return err == nil && state.Lflag&unix.ECHO != 0
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	for _, c := range []struct {
		act  func()
		want string
		err  error
	}{{act: func() { fmt.Fprintln(keyboard, " pass word ") }, want: " pass word "}, {act: interrupt, err: prompt.ErrInterrupted}} {
		got, err := prompt.New(terminal, onWrite(func() {
			if echoes() {
				t.Error("the terminal echoes the password")
			}
			c.act()
		}), false).Secret(ctx, prompt.Question{Text: "Password"})
		if got != c.want || !errors.Is(err, c.err) || !echoes() {
			t.Errorf("got %q, %v, and the echo is %v", got, err, echoes())
		}
	}
}
