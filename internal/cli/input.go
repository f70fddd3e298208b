package cli

import (
	"io"
	"os"

	"github.com/nodeyard/nodeyard/internal/tools/manifest"
)

const standardInput = "-"

func readFile(stdin io.Reader, name string, limits manifest.Limits) (manifest.File, error) {
	if name == standardInput {
		return limits.Read("standard input", stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return manifest.File{}, err
	}
	defer file.Close()
	return limits.Read(name, file)
}

func readFiles(stdin io.Reader, names []string) ([]manifest.File, error) {
	files := make([]manifest.File, len(names))
	for i, name := range names {
		var err error
		if files[i], err = readFile(stdin, name, manifest.Usual); err != nil {
			return nil, err
		}
	}
	return files, nil
}
