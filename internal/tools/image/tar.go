package image

import (
	"archive/tar"
	"errors"
	"io"
	"path"
	"time"
)

// File is one file of an image or an archive.
type File struct {
	Name       string
	Content    []byte
	Executable bool
}

// WriteTar leaves out times and owners, so that the same files give the same bytes.
func WriteTar(w io.Writer, files []File) error {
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
		header := &tar.Header{Name: f.Name, Mode: 0o644, Size: int64(len(f.Content)), ModTime: time.Unix(0, 0)}
		if f.Executable {
			header.Mode = 0o755
		}
		if err := errors.Join(addDir(path.Dir(f.Name)), archive.WriteHeader(header)); err != nil {
			return err
		}
		if _, err := archive.Write(f.Content); err != nil {
			return err
		}
	}
	return archive.Close()
}
