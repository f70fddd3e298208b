package prepare

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/nodeyard/nodeyard/internal/tools/prepare/credentials"
)

// store is the credentials file: as it was found, and as it is to be.
type store struct {
	path        string
	exists      bool
	found, next credentials.File
	content     []byte
	private     bool
}

func openStore(backend credentials.Backend, path string) (*store, error) {
	var err error
	if path == "" {
		if path, err = credentials.DefaultPath(backend); err != nil {
			return nil, fmt.Errorf("%w with --credentials", err)
		}
	}
	s := &store{path: path, next: credentials.File{Backend: backend, Data: map[string]string{}}}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", path)
	}
	if err == nil {
		s.found, err = credentials.Load(backend, path)
	}
	if err == nil {
		s.content, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, fmt.Errorf("%w\nIt is left as it is. To write another file, pass --credentials FILE", err)
	}
	s.exists, s.private, s.next = true, info.Mode().Perm()&0o077 == 0, s.found
	s.next.Data = maps.Clone(s.found.Data)
	return s, nil
}

// set leaves an equal value as it is spelled.
func (s *store) set(key, value string) {
	if s.next.Value(key) != strings.TrimSpace(value) {
		delete(s.next.Data, "PROXMOX_"+strings.ToUpper(key))
		s.next.Data[key] = value
	}
}

func (s *store) changed() bool {
	return !s.private || s.next.Site != s.found.Site || !maps.Equal(s.next.Data, s.found.Data)
}

func (s *store) save(context.Context) error { return s.next.Save(s.path) }

// keepErr is for a file that must not be replaced, since its secret may be the only copy.
func (s *store) keepErr(format string, args ...any) error {
	return fmt.Errorf("%s %s: pass --credentials with another file, or move this one away", s.path, fmt.Sprintf(format, args...))
}

// lock comes before the first change. It shows that the file can be written, and that no other run has written it
// since it was read.
func (s *store) lock(ctx context.Context) (unlock func(), err error) {
	dir := filepath.Dir(s.path)
	if err = os.MkdirAll(dir, 0o700); err == nil {
		var trial *os.File
		if trial, err = os.CreateTemp(dir, ".nodeyard-"); err == nil {
			err = errors.Join(trial.Close(), os.Remove(trial.Name()))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write %s (%w): name another file with --credentials", s.path, err)
	}
	// The file itself gets replaced, so the lock is on its directory. Without locks, the comparison is all there is.
	held := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if _, err := held.TryLockContext(ctx, time.Second/10); err != nil && ctx.Err() != nil {
		return nil, err
	}
	if now, _ := os.ReadFile(s.path); !bytes.Equal(now, s.content) {
		held.Close()
		return nil, fmt.Errorf("%s has changed since this command started: run it again", s.path)
	}
	return func() { held.Close() }, nil
}
