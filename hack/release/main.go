// Command release writes all that a release consists of into a folder. If asked, it also
// pushes the images, and makes a release on GitHub.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"k8s.io/apimachinery/pkg/util/version"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard"
)

type release struct {
	version, registry string
	// source is the repository's URL, which links an image to it. It may be empty.
	source string
	archs  []string
	// out is the folder that is being filled, and work one for what does not go there.
	out, work string

	push bool
	// repository is OWNER/NAME on GitHub, or empty if nothing is published there.
	repository string
	images     []builtImage
}

// steps are what -only chooses from.
var steps = []struct {
	name string
	run  func(*release, context.Context) error
}{{"manifests", (*release).writeManifests}, {"manager", (*release).writeManager}, {"sandbox", (*release).writeSandbox}}

func main() {
	r := &release{}
	flag.StringVar(&r.version, "version", "", "The release's version, such as v0.1.0.")
	flag.StringVar(&r.registry, "registry", "", "Where the images will be pushed, such as registry.example/platform.")
	flag.BoolVar(&r.push, "push", false, "Also push the images.")
	publish := flag.Bool("publish", false, "Also push the images, and make a release of the tag $GITHUB_REF_NAME in $GITHUB_REPOSITORY.")
	out := flag.String("out", "dist", "The folder, which is replaced if it holds an earlier release.")
	archs := flag.String("archs", "amd64 arm64", "The architectures, with spaces between.")
	only := flag.String("only", "manifests manager sandbox", "What to build, with spaces between.")
	flag.Parse()
	r.archs = strings.Fields(*archs)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	if *publish {
		r.push, err = true, r.aimAtGitHub(os.Getenv)
	}
	if err == nil {
		err = r.run(ctx, filepath.Clean(*out), strings.Fields(*only))
	}
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

// run fills a new folder first, so that a failure leaves the last release whole.
func (r *release) run(ctx context.Context, out string, only []string) (err error) {
	if err := errors.Join(r.validate(only), requireReplaceable(out), os.MkdirAll(filepath.Dir(out), 0o755)); err != nil {
		return err
	}
	if err := r.checkDestinations(ctx, only); err != nil {
		return err
	}
	if r.work, err = os.MkdirTemp(filepath.Dir(out), ".release-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(r.work)) }()
	if r.work, err = filepath.Abs(r.work); err != nil {
		return err
	}
	r.out = filepath.Join(r.work, "out")
	for _, step := range steps {
		if slices.Contains(only, step.name) {
			if err := step.run(r, ctx); err != nil {
				return err
			}
		}
	}
	if err := r.writeChecksums(); err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(out), os.Rename(r.out, out)); err != nil {
		return err
	}
	fmt.Printf("Wrote %s to %s. Its manifests name the image %s.\n", r.version, out, r.image())
	if !r.push {
		fmt.Println("Nothing has been pushed.")
		return nil
	}
	if err := r.pushImages(ctx); err != nil || r.repository == "" {
		return err
	}
	return r.publish(ctx, out)
}

func (r *release) checkDestinations(ctx context.Context, only []string) error {
	switch {
	case !r.push:
		return nil
	case !slices.Contains(only, "manager"):
		return errors.New("there would be no image of the manager to push: add manager to ONLY")
	case strings.HasSuffix(r.registry, "nodeyard.invalid"):
		return errors.New("set REGISTRY to where the images go, such as registry.example/platform")
	case r.repository != "":
		if err := r.requireUnpublished(ctx); err != nil {
			return err
		}
	}
	return r.checkPush()
}

func (r *release) image() string { return r.registry + "/nodeyard:" + r.version }

func (r *release) validate(only []string) error {
	parsed, err := version.ParseSemantic(r.version)
	if err != nil || !strings.HasPrefix(r.version, "v") || parsed.BuildMetadata() != "" {
		return fmt.Errorf("VERSION is %q: give one such as v0.1.0 or v0.1.1-rc.1", r.version)
	}
	var metadata clusterctlv1.Metadata
	text, err := nodeyard.Files.ReadFile("metadata.yaml")
	if err := errors.Join(err, yaml.Unmarshal(text, &metadata)); err != nil {
		return err
	}
	_, badImage := name.NewTag(r.image(), name.StrictValidation)
	switch {
	case metadata.GetReleaseSeriesForVersion(parsed) == nil:
		return fmt.Errorf("clusterctl would not know the contract of %s: add its series to metadata.yaml", r.version)
	case badImage != nil:
		return fmt.Errorf("REGISTRY is %q: give a host and perhaps a path, such as registry.example/platform", r.registry)
	case len(r.archs) == 0 || slices.ContainsFunc(r.archs, func(arch string) bool { return arch != "amd64" && arch != "arm64" }):
		return fmt.Errorf("ARCHS is %q: choose from amd64 and arm64", r.archs)
	case len(only) == 0 || slices.ContainsFunc(only, func(chosen string) bool { return !slices.Contains([]string{"manifests", "manager", "sandbox"}, chosen) }):
		return fmt.Errorf("ONLY is %q: choose from manifests, manager and sandbox", only)
	}
	return nil
}

// requireReplaceable keeps a slip in DIST from deleting anything but an earlier release.
func requireReplaceable(out string) error {
	sums, _ := os.ReadFile(filepath.Join(out, checksumsFile))
	err := fs.WalkDir(os.DirFS(out), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && path != checksumsFile && !strings.Contains(string(sums), "  "+path+"\n") {
			return fmt.Errorf("%s holds %s, which is of no release and would be deleted: move it, or choose another DIST", out, path)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
