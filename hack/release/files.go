package main

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/nodeyard/nodeyard/internal/tools/install"
)

const checksumsFile = "SHA256SUMS"

type file struct {
	name       string
	content    []byte
	executable bool
}

func (r *release) writeFolder(dir string, files install.Folder) error {
	dir = filepath.Join(r.out, dir)
	err := os.MkdirAll(dir, 0o755)
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o644))
	}
	return err
}

// filesIn returns them in the order of their names.
func filesIn(dir string) ([]file, error) {
	var files []file
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		// The library that writes an image's layout makes all of its files executable.
		files = append(files, file{name, content, info.Mode()&0o100 != 0 && strings.HasPrefix(string(content[:min(len(content), 4)]), "\x7fELF")})
		return err
	})
	return files, err
}

// writeTar leaves out times and owners, so that the same files give the same bytes.
func writeTar(w io.Writer, files []file) error {
	archive, made := tar.NewWriter(w), map[string]bool{".": true}
	var addDir func(dir string) error
	addDir = func(dir string) error {
		if made[dir] {
			return nil
		}
		made[dir] = true
		return errors.Join(addDir(path.Dir(dir)), archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: dir + "/", Mode: 0o755, ModTime: time.Unix(0, 0)}))
	}
	for _, f := range files {
		header := &tar.Header{Name: f.name, Mode: 0o644, Size: int64(len(f.content)), ModTime: time.Unix(0, 0)}
		if f.executable {
			header.Mode = 0o755
		}
		if err := errors.Join(addDir(path.Dir(f.name)), archive.WriteHeader(header)); err != nil {
			return err
		}
		if _, err := archive.Write(f.content); err != nil {
			return err
		}
	}
	return archive.Close()
}

// archive packs a folder into the release, and compresses it if the name says so.
func (r *release) archive(dir, name string) error {
	name = filepath.Join(r.out, name)
	files, err := filesIn(dir)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o755)); err != nil {
		return err
	}
	out, err := os.Create(name)
	if err != nil {
		return err
	}
	if !strings.HasSuffix(name, ".gz") {
		return errors.Join(writeTar(out, files), out.Close())
	}
	compressed := gzip.NewWriter(out)
	return errors.Join(writeTar(compressed, files), compressed.Close(), out.Close())
}

func (r *release) writeChecksums() error {
	files, err := filesIn(r.out)
	var sums []byte
	for _, f := range files {
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(f.content), f.name)
	}
	return errors.Join(err, r.writeFolder(".", install.Folder{checksumsFile: sums}))
}
