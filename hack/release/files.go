package main

import (
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/nodeyard/nodeyard/internal/tools/image"
	"github.com/nodeyard/nodeyard/internal/tools/install"
)

const checksumsFile = "SHA256SUMS"

func (r *release) writeFolder(dir string, files install.Folder) error {
	dir = filepath.Join(r.out, dir)
	err := os.MkdirAll(dir, 0o755)
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o644))
	}
	return err
}

// filesIn returns them in the order of their names.
func filesIn(dir string) ([]image.File, error) {
	var files []image.File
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
		files = append(files, image.File{Name: name, Content: content, Executable: info.Mode()&0o100 != 0 && strings.HasPrefix(string(content[:min(len(content), 4)]), "\x7fELF")})
		return err
	})
	return files, err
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
		return errors.Join(image.WriteTar(out, files), out.Close())
	}
	compressed := gzip.NewWriter(out)
	return errors.Join(image.WriteTar(compressed, files), compressed.Close(), out.Close())
}

func (r *release) writeChecksums() error {
	files, err := filesIn(r.out)
	var sums []byte
	for _, f := range files {
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(f.Content), f.Name)
	}
	return errors.Join(err, r.writeFolder(".", install.Folder{checksumsFile: sums}))
}
