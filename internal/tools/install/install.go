// Package install makes the ways to install Nodeyard out of the one under config/: whole, or in parts
// that can sit beside other providers.
package install

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard"
	"github.com/nodeyard/nodeyard/internal/manager"
	"github.com/nodeyard/nodeyard/internal/tools/manifest"
)

// Part is what can be installed by itself: All, Shared, or a name that --backends takes. No two but All have an object in common.
type Part string

// The parts that are no back end's.
const (
	All Part = "all"
	// Shared is the CRDs that serve every back end.
	Shared Part = "shared"
	Pools  Part = manager.PoolsName
)

// Parts returns all of them.
func Parts() []Part {
	parts := []Part{All, Shared}
	for _, b := range manager.Backends {
		parts = append(parts, Part(b.Name))
	}
	return append(parts, Pools)
}

// Provider is the part's name in clusterctl.
func (p Part) Provider() string {
	if p == All {
		return "nodeyard"
	}
	return "nodeyard-" + string(p)
}

// Label is what clusterctl calls its folder, and puts on its objects.
func (p Part) Label() string { return "infrastructure-" + p.Provider() }

// Object is a manifest.
type Object = *unstructured.Unstructured

// Objects returns the part's, after the namespace. image, if set, replaces the manager's.
func (p Part) Objects(image string) ([]Object, error) {
	whole, err := shipped()
	objects := make([]Object, len(whole))
	for i, object := range whole {
		objects[i] = object.DeepCopy()
	}
	if err == nil && p != All {
		objects, err = p.carve(objects)
	}
	for _, object := range objects {
		if object.GetKind() == "Deployment" && image != "" {
			err = errors.Join(err, setImage(object, image))
		}
	}
	return objects, err
}

var shipped = sync.OnceValues(func() ([]Object, error) {
	var all []Object
	for _, folder := range []string{"manager", "crd", "rbac", "policy"} {
		names, err := fs.Glob(nodeyard.Files, path.Join("config", folder, "*.yaml"))
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			objects, err := read(name)
			if err != nil {
				return nil, err
			}
			all = append(all, objects...)
		}
	}
	// A manager that is created before its rights starts with errors.
	i := slices.IndexFunc(all, func(object Object) bool { return object.GetKind() == "Deployment" })
	return slices.Concat(all[:i], all[i+1:], all[i:i+1]), nil
})

func read(name string) ([]Object, error) {
	content, err := nodeyard.Files.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return manifest.File{Name: name, Content: content}.Objects()
}

// ownerOf returns the part that has a resource's CRD.
func ownerOf(resource string) Part {
	if strings.HasPrefix(resource, "remotemachinepools") {
		return Pools
	}
	if i := slices.IndexFunc(manager.Backends, func(b manager.Backend) bool { return strings.HasPrefix(resource, b.Name) }); i >= 0 {
		return Part(manager.Backends[i].Name)
	}
	return Shared
}

// YAML writes objects as one file.
func YAML(objects []Object) ([]byte, error) {
	documents := make([][]byte, len(objects))
	for i, object := range objects {
		var err error
		if documents[i], err = yaml.Marshal(object); err != nil {
			return nil, err
		}
	}
	return bytes.Join(documents, []byte("---\n")), nil
}
