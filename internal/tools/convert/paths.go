package convert

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// extensions are those of manifests, and of templates for them.
var extensions = []string{".yaml", ".yml", ".json", ".tpl", ".tftpl", ".tmpl"}

// Find returns the files in and below a directory that may be manifests. It enters no hidden directory, such as .git,
// and follows no link, which could lead out of the directory.
func Find(directory string) (names, links []string, err error) {
	// The separator has a link to the directory itself followed.
	root := filepath.Clean(directory) + string(filepath.Separator)
	err = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != root && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case !slices.Contains(extensions, strings.ToLower(filepath.Ext(name))):
		case entry.Type().IsRegular():
			names = append(names, name)
		case entry.Type() == fs.ModeSymlink:
			links = append(links, name)
		}
		return nil
	})
	return names, links, err
}

// Replacement is the new content of a file.
type Replacement struct {
	Name    string
	Content []byte
}

// Replace writes all new files beside the old ones before it renames any, so a full disk or a read-only directory
// changes nothing. Each file keeps its mode, and a link stays a link.
func Replace(replacements []Replacement) (err error) {
	var staged []string
	defer func() {
		for _, name := range staged {
			if removeErr := os.Remove(name); !errors.Is(removeErr, fs.ErrNotExist) {
				err = errors.Join(err, removeErr)
			}
		}
	}()
	targets := make([]string, len(replacements))
	for i, r := range replacements {
		var name string
		if targets[i], err = filepath.EvalSymlinks(r.Name); err == nil {
			name, err = stage(targets[i], r.Content)
		}
		if err != nil {
			return fmt.Errorf("no file was changed, because %s cannot be replaced: %w", r.Name, err)
		}
		staged = append(staged, name)
	}
	for i, name := range staged {
		if err := os.Rename(name, targets[i]); err != nil {
			return fmt.Errorf("%d of %d files were converted: %w; run the command again for the others", i, len(staged), err)
		}
	}
	return nil
}

// stage closes its file, because a directory may have more than a process can hold open.
func stage(target string, content []byte) (string, error) {
	info, err := os.Stat(target)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", errors.New("it is not a regular file")
	}
	file, err := renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)), renameio.WithStaticPermissions(info.Mode().Perm()))
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// Join returns converted files as one stream in UTF-8, each under a comment with its name.
func Join(files []Replacement) []byte {
	var stream []byte
	for _, file := range files {
		// File has decoded it before.
		text, _, _ := decode(file.Content)
		if first, _, rest := cutLine(text); first == "---" {
			text = rest
		}
		stream = fmt.Appendf(stream, "---\n# Source: %q\n%s\n", file.Name, strings.TrimSuffix(text, "\n"))
	}
	return stream
}
