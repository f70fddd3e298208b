package install

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard"
	"github.com/nodeyard/nodeyard/internal/manager"
)

// ComponentsFile is clusterctl's name for what it installs.
const ComponentsFile = "infrastructure-components.yaml"

// Folder is files by their names.
type Folder map[string][]byte

// Repository returns the files of one version of the part's clusterctl provider.
func (p Part) Repository(image string) (Folder, error) {
	objects, objectsErr := p.Objects(image)
	components, componentsErr := YAML(objects)
	metadata, metadataErr := nodeyard.Files.ReadFile("metadata.yaml")
	folder, templatesErr := p.templates()
	folder[ComponentsFile], folder["metadata.yaml"] = components, metadata
	return folder, errors.Join(objectsErr, componentsErr, metadataErr, templatesErr)
}

var classReference = regexp.MustCompile(`classRef:\s+name: (\S+)`)

// templates returns the flavors and classes that have machines of the part's, mixed ones too.
func (p Part) templates() (Folder, error) {
	all, own := Folder{}, Folder{}
	names, err := fs.Glob(nodeyard.Files, "templates/*.yaml")
	for _, name := range names {
		var readErr error
		all[path.Base(name)], readErr = nodeyard.Files.ReadFile(name)
		err = errors.Join(err, readErr)
	}
	for name, text := range all {
		if class := classReference.FindSubmatch(text); class != nil {
			text = all[classFile(string(class[1]))]
		}
		if p == All || slices.ContainsFunc(manager.Backends, func(b manager.Backend) bool {
			return Part(b.Name) == p && bytes.Contains(text, []byte("kind: "+b.Template.Name))
		}) {
			own[name] = all[name]
		}
	}
	// With one back end, no flavor need be named.
	if usual := own["cluster-template-"+string(p)+".yaml"]; usual != nil {
		own["cluster-template.yaml"] = usual
	}
	name, class, classErr := p.ownClass()
	if name != "" {
		own[name] = class
		// The other variant, and its flavors, need the other back end. So does the mixed flavor.
		maps.DeleteFunc(own, func(file string, _ []byte) bool {
			return strings.Contains(file, "-on-") && !strings.HasSuffix(file, "-on-"+string(p)+".yaml")
		})
	}
	return own, errors.Join(err, classErr)
}
