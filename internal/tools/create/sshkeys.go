package create

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/crypto/ssh"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadSSHKeys returns the public keys in some files, or only None if that is the one name.
func ReadSSHKeys(paths []string) ([]string, error) {
	if slices.Equal(paths, []string{None}) {
		return paths, nil
	}
	var keys []string
	for _, path := range paths {
		found, err := readKeys(path)
		if err != nil {
			return nil, fmt.Errorf("--ssh-key: %w", err)
		}
		keys = append(keys, found...)
	}
	slices.Sort(keys)
	return slices.Compact(keys), nil
}

// readKeys quotes neither the file nor a name that may be a key itself.
func readKeys(path string) ([]string, error) {
	const maxBytes = 1 << 20
	if strings.Contains(path, " AAAA") || strings.Contains(path, "PRIVATE KEY") {
		return nil, errors.New("it takes the name of a file, and not a key: give one such as ~/.ssh/id_ed25519.pub")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w: name a file such as ~/.ssh/id_ed25519.pub", err)
	}
	defer file.Close()
	content, err := io.ReadAll(transform.NewReader(io.LimitReader(file, maxBytes), textunicode.BOMOverride(textunicode.UTF8.NewDecoder())))
	switch text := string(content); {
	case err != nil:
		return nil, fmt.Errorf("%w: name a file such as ~/.ssh/id_ed25519.pub", err)
	case strings.Contains(text, "PRIVATE KEY") || strings.Contains(text, "PuTTY-User-Key-File"):
		return nil, fmt.Errorf("%s holds a private key, which must stay with you: name the public one, which is usually in %s.pub", path, path)
	case strings.Contains(text, "BEGIN SSH2 PUBLIC KEY"):
		return nil, fmt.Errorf("%s is not in OpenSSH's format: convert it with `ssh-keygen -i -f FILE`", path)
	}
	var keys []string
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\t", " ").Replace(string(content)), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if _, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line)); err != nil || strings.ContainsFunc(line, unicode.IsControl) {
			return nil, fmt.Errorf("line %d of %s is not a whole public key: put each key on one line, as ssh-keygen does", i+1, path)
		}
		keys = append(keys, line)
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s holds no key: name a file such as ~/.ssh/id_ed25519.pub", path)
	}
	return keys, nil
}

// ownSSHKeys are the public halves of those that ssh tries by default.
func ownSSHKeys() []string {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	var keys []string
	for _, kind := range []string{"ed25519", "ed25519_sk", "ecdsa", "ecdsa_sk", "rsa"} {
		// Nobody named these files, so one that cannot be used is no error.
		found, _ := readKeys(filepath.Join(home, ".ssh", "id_"+kind+".pub"))
		keys = append(keys, found...)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
