package programs

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"time"
)

// fetchTimeout keeps a network that drops packets from holding up a sandbox that may not need the CRDs.
const fetchTimeout = time.Minute

// ErrNoOpenShiftCRDs says that Ensure could not fetch them.
var ErrNoOpenShiftCRDs = errors.New("OpenShift's CRDs are missing: run `nodeyard sandbox assets` where Go and its module proxy work")

// crdModule is a Go module with CRDs in it.
type crdModule struct {
	path, version string
	// sum and modSum are its two lines in a go.sum.
	sum, modSum string
	files       []string
}

// openShiftModules are not in pins.mod, since a change to that has every user compile all programs again.
var openShiftModules = []crdModule{
	{
		path: "github.com/openshift/api", version: "v0.0.0-20260213204242-d34f11c515b3",
		sum: "h1:SZ8+jxtkMvpb4HDTjSAbaOyhFsw5PiWhjBog+XLY7jc=", modSum: "h1:d5uzF0YN2nQQFA0jIEWzzOZ+edmo6wzlGLvx5Fhz4uY=",
		files: []string{
			"machine/v1beta1/zz_generated.crd-manifests/0000_10_machine-api_01_machines-Default.crd.yaml",
			"machine/v1beta1/zz_generated.crd-manifests/0000_10_machine-api_01_machinesets-Default.crd.yaml",
			"config/v1/zz_generated.crd-manifests/0000_10_config-operator_01_infrastructures-Default.crd.yaml",
		},
	},
	{
		path: "github.com/openshift/cluster-autoscaler-operator", version: "v0.0.1-0.20260608074635-5c8643284941",
		sum: "h1:WoIEsMhADq1Qw/biZTdYR7AEsknsOxLxXOfARlbMI/E=", modSum: "h1:Vgcib+OXl9GXO0KIG2VpOb9bmrLjACHhVGXEujWb0R0=",
		files: []string{"install/01_clusterautoscaler.crd.yaml", "install/02_machineautoscaler.crd.yaml"},
	},
}

func (m crdModule) goSum() string {
	return fmt.Sprintf("%[1]s %[2]s %[3]s\n%[1]s %[2]s/go.mod %[4]s\n", m.path, m.version, m.sum, m.modSum)
}

// openShiftFolder changes with the pins, so that a release never takes another's CRDs.
func openShiftFolder() string {
	return fmt.Sprintf("openshift-%.6x", sha256.Sum256(fmt.Append(nil, openShiftModules)))
}

// OpenShiftCRDs returns the paths of the CRDs that a simulated OpenShift cluster serves. A Set is
// complete without them, so that a failed download stops nothing else.
func (s Set) OpenShiftCRDs() ([]string, error) {
	for _, dir := range []string{s.Dir, s.Cache} {
		dir = filepath.Join(dir, openShiftFolder())
		if _, err := os.Stat(dir); err != nil || !filepath.IsAbs(dir) {
			continue
		}
		var paths []string
		for _, module := range openShiftModules {
			for _, file := range module.files {
				paths = append(paths, filepath.Join(dir, path.Base(file)))
			}
		}
		return paths, nil
	}
	return nil, ErrNoOpenShiftCRDs
}

func (s Set) ensureOpenShiftCRDs(ctx context.Context, progress io.Writer) error {
	if _, err := s.OpenShiftCRDs(); err == nil {
		return nil
	}
	if s.Cache == "" {
		return errors.New("there is no directory to store them in: set HOME or XDG_CACHE_HOME")
	}
	if _, err := exec.LookPath("go"); err != nil {
		return errors.New("`go` is not on PATH")
	}
	if err := os.MkdirAll(s.Cache, 0o755); err != nil {
		return err
	}
	work, err := os.MkdirTemp(s.Cache, "work-openshift-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()

	fmt.Fprintf(progress, "Fetching OpenShift's CRDs into %s. This happens once.\n", s.Cache)
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	b := builder{dir: filepath.Join(work, "crds"), work: work}
	for _, module := range openShiftModules {
		if err := b.fetchCRDs(ctx, module); err != nil {
			return errors.Join(ctx.Err(), err)
		}
	}
	// The folder appears whole. If another process was quicker, its copy is as good.
	renameErr := os.Rename(b.dir, filepath.Join(s.Cache, openShiftFolder()))
	if _, err := s.OpenShiftCRDs(); err != nil {
		return renameErr
	}
	return nil
}

// fetchCRDs has Go download a module and check it against its sums.
func (b builder) fetchCRDs(ctx context.Context, module crdModule) error {
	if err := errors.Join(os.MkdirAll(b.dir, 0o755),
		os.WriteFile(filepath.Join(b.work, "go.mod"), []byte("module nodeyard.invalid/crds\n"), 0o644),
		os.WriteFile(filepath.Join(b.work, "go.sum"), []byte(module.goSum()), 0o644)); err != nil {
		return err
	}
	name := module.path + "@" + module.version
	// With -json, Go would not say on standard error why it failed.
	if _, err := b.output(b.command(ctx, "go", "mod", "download", name)); err != nil {
		return err
	}
	output, err := b.output(b.command(ctx, "go", "mod", "download", "-json", name))
	var downloaded struct{ Dir string }
	if err == nil {
		err = json.Unmarshal(output, &downloaded)
	}
	if err != nil {
		return err
	}
	for _, file := range module.files {
		data, err := os.ReadFile(filepath.Join(downloaded.Dir, file))
		if err == nil {
			err = os.WriteFile(filepath.Join(b.dir, path.Base(file)), data, 0o644)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
