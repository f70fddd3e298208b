package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/authn/github"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/nodeyard/nodeyard/internal/tools/install"
)

// manifestsArchive has what a release on GitHub cannot hold as files, because it has no folders.
const manifestsArchive = "nodeyard-manifests.tar.gz"

// keychain has the user's logins, and $GITHUB_TOKEN for GitHub's own registry.
var keychain = authn.NewMultiKeychain(github.Keychain, authn.DefaultKeychain)

// builtImage is one that the release has an archive of.
type builtImage struct {
	name  string
	index v1.ImageIndex
}

var repositoryName = regexp.MustCompile(`^[\w-]+/[\w.-]+$`)

// aimAtGitHub takes the version and the repository from the variables of a workflow's runner.
func (r *release) aimAtGitHub(getenv func(string) string) error {
	r.version, r.repository = getenv("GITHUB_REF_NAME"), getenv("GITHUB_REPOSITORY")
	if r.version == "" || !repositoryName.MatchString(r.repository) {
		return errors.New("set GITHUB_REF_NAME to the tag and GITHUB_REPOSITORY to OWNER/NAME, as a workflow does")
	}
	r.source = "https://github.com/" + r.repository
	if owner, _, _ := strings.Cut(r.repository, "/"); r.registry == "" {
		// GitHub's names may have capitals, and an image's may not.
		r.registry = "ghcr.io/" + strings.ToLower(owner)
	}
	return nil
}

// checkPush spares a long build whose images would be refused.
func (r *release) checkPush() error {
	tag, err := name.NewTag(r.image())
	if err == nil {
		err = remote.CheckPushPermission(tag, keychain, remote.DefaultTransport)
	}
	if err != nil {
		return fmt.Errorf("cannot push to %s: check REGISTRY, and log in with `docker login` or `podman login`: %w", r.registry, err)
	}
	return nil
}

func (r *release) pushImages(ctx context.Context) error {
	for _, built := range r.images {
		fmt.Println("Pushing", built.name)
		tag, err := name.NewTag(built.name)
		if err == nil {
			err = remote.WriteIndex(tag, built.index, remote.WithContext(ctx), remote.WithAuthFromKeychain(keychain))
		}
		if err != nil {
			return fmt.Errorf("pushing %s: %w", built.name, err)
		}
	}
	return nil
}

func (r *release) gh(ctx context.Context, verb string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "gh", append([]string{"release", verb, r.version, "--repo", r.repository}, args...)...)
}

// requireUnpublished keeps a second run from replacing an image that clusters already run.
func (r *release) requireUnpublished(ctx context.Context) error {
	output, err := r.gh(ctx, "view").CombinedOutput()
	switch {
	case err == nil:
		return fmt.Errorf("%s already has the release %s: publish a new tag, or delete that release first", r.repository, r.version)
	case !strings.Contains(string(output), "release not found"):
		return fmt.Errorf("asking GitHub for the release %s with gh: %w: %s", r.version, err, output)
	}
	return nil
}

// publish makes the release on GitHub from the folder that has been built. The images must be there first.
func (r *release) publish(ctx context.Context, built string) error {
	r.out = filepath.Join(r.work, "assets")
	if err := r.writeAssets(built); err != nil {
		return err
	}
	entries, err := os.ReadDir(r.out)
	if err != nil {
		return err
	}
	args := []string{"--verify-tag", "--title", r.version, "--notes", fmt.Sprintf("The manager's image is `%s`. See [how to install it](%s/blob/%s/docs/install/publish.md#use-a-published-release), and the [changelog](%[2]s/blob/%[3]s/CHANGELOG.md).", r.image(), r.source, r.version)}
	if strings.Contains(r.version, "-") {
		args = append(args, "--prerelease")
	}
	for _, entry := range entries {
		args = append(args, filepath.Join(r.out, entry.Name()))
	}
	create := r.gh(ctx, "create", args...)
	create.Stdout, create.Stderr = os.Stdout, os.Stderr
	if err := create.Run(); err != nil {
		return fmt.Errorf("creating the release %s with gh: %w", r.version, err)
	}
	return nil
}

// writeAssets lays the release out in one folder, where clusterctl finds the provider `nodeyard`.
func (r *release) writeAssets(built string) error {
	files, err := install.All.Repository(r.image())
	if err != nil {
		return err
	}
	files["clusterctl.yaml"] = fmt.Appendf(nil, "# For `clusterctl --config`.\nproviders:\n  - name: %s\n    type: InfrastructureProvider\n    url: %s/releases/%s/%s\n",
		install.All.Provider(), r.source, r.version, install.ComponentsFile)
	if err := r.writeFolder(".", files); err != nil {
		return err
	}
	programs, err := os.ReadDir(built)
	for _, entry := range programs {
		if strings.HasPrefix(entry.Name(), "nodeyard-") {
			err = errors.Join(err, os.Link(filepath.Join(built, entry.Name()), filepath.Join(r.out, entry.Name())))
		}
	}
	manifests := &release{version: r.version, registry: r.registry, out: filepath.Join(r.work, "manifests", "dist")}
	if err := errors.Join(err, manifests.writeManifests(context.Background()), r.archive(filepath.Dir(manifests.out), manifestsArchive)); err != nil {
		return err
	}
	return r.writeChecksums()
}
