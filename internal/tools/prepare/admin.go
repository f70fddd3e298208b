package prepare

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/nodeyard/nodeyard/internal/cli/prompt"
)

// adminSecret takes the admin's credentials from --admin-file, else from a variable, else from the keyboard.
func (o Options) adminSecret(ctx context.Context, question string, variables ...string) (string, error) {
	if o.AdminFile != "" {
		text, err := readText(o.AdminFile)
		if err != nil {
			// The path is left out: it is sometimes the password itself.
			return "", fmt.Errorf("cannot read the file of --admin-file: %w", withoutPath(err))
		}
		// A password may begin or end with a space.
		if text = strings.TrimRight(text, "\r\n"); text == "" || strings.ContainsAny(text, "\r\n\x00") {
			return "", fmt.Errorf("%s must hold one line, with nothing but the admin's secret", o.AdminFile)
		}
		return text, nil
	}
	for _, name := range variables {
		if value := strings.TrimRight(o.Getenv(name), "\r\n"); value != "" {
			return value, nil
		}
	}
	return o.Prompter.Secret(ctx, prompt.Question{Text: question, Flag: "--admin-file, or set $" + strings.Join(variables, " or $")})
}

// readText reads a small file as an editor or a shell saves it, with or without a byte order mark.
func readText(path string) (string, error) {
	const most = 4 << 20
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(file, most), unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	return string(text), err
}

func withoutPath(err error) error {
	if failed, is := errors.AsType[*fs.PathError](err); is {
		return failed.Err
	}
	return err
}
