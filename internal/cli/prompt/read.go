package prompt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

func (p *Prompter) line(ctx context.Context, label string) (string, error) {
	text, err := p.read(ctx, label)
	return strings.TrimSpace(text), err
}

// hiddenLine keeps the spaces around a password.
func (p *Prompter) hiddenLine(ctx context.Context, label string) (string, error) {
	if fd, is := terminal(p.in); is {
		// The echo is off before the label shows, so nothing that is typed after it can be seen.
		restore, err := hideTyping(fd)
		if err != nil {
			return "", err
		}
		defer restore()
	}
	text, err := p.read(ctx, label)
	if err == nil {
		fmt.Fprintln(p.out)
	}
	return text, err
}

// read returns when the context ends, although the terminal goes on waiting for its line.
func (p *Prompter) read(ctx context.Context, label string) (string, error) {
	fmt.Fprint(p.out, label)
	type result struct {
		text string
		err  error
	}
	done := make(chan result, 1)
	go func() {
		text, err := readLine(p.in)
		done <- result{text, err}
	}()
	select {
	case <-ctx.Done():
		return "", ErrInterrupted
	case r := <-done:
		return r.text, r.err
	}
}

// readLine has no buffer, so that it takes nothing that is meant for the next reader.
func readLine(in io.Reader) (string, error) {
	var text []byte
	for one := make([]byte, 1); ; text = append(text, one[0]) {
		switch _, err := io.ReadFull(in, one); {
		case errors.Is(err, io.EOF):
			return "", ErrInterrupted
		case err != nil:
			return "", fmt.Errorf("reading the answer: %w", err)
		case one[0] == '\n':
			return strings.TrimSuffix(string(text), "\r"), nil
		}
	}
}
