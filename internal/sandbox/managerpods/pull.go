package managerpods

import (
	"archive/tar"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/renameio/v2"
	corev1 "k8s.io/api/core/v1"
)

// pull returns the path of a container's program. The sandbox's own builds of Cluster API stand in for its images.
func (r *Runtime) pull(ctx context.Context, container corev1.Container) (string, error) {
	if provider, is := r.provider(container.Image); is {
		if only := provider.Image + ":" + r.Programs.ClusterAPIVersion; container.Image != only {
			return "", fmt.Errorf("the sandbox has only %s", only)
		}
		return r.Programs.Path(provider.Label), nil
	}
	reference, err := name.ParseReference(container.Image)
	if err != nil {
		return "", err
	}
	if reference.Context().RegistryStr() != Registry {
		return "", fmt.Errorf("cannot pull %s: simulated machines reach only %s", container.Image, Registry)
	}
	transport := &http.Transport{DialContext: r.Network.Dial, TLSClientConfig: &tls.Config{RootCAs: r.RegistryRoots}}
	defer transport.CloseIdleConnections()
	options := []remote.Option{remote.WithContext(ctx), remote.WithTransport(transport), remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH})}
	digest, pinned := reference.(name.Digest)
	if !pinned {
		found, err := remote.Head(reference, options...)
		if err != nil {
			return "", err
		}
		digest = reference.Context().Digest(found.Digest.String())
	}
	program := filepath.Join(r.ImageDir, digest.DigestStr(), path.Base(nodeyardCommand))
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	image, err := remote.Image(digest, options...)
	if err != nil {
		return "", err
	}
	return program, extract(image, program)
}

// extract copies the image's file of the same name.
func extract(image v1.Image, program string) error {
	files := mutate.Extract(image)
	defer files.Close()
	for archive := tar.NewReader(files); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return fmt.Errorf("the image has no program %s", nodeyardCommand)
		} else if err != nil {
			return err
		}
		if path.Join("/", header.Name) != nodeyardCommand || header.Mode&0o001 == 0 {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(program), 0o700); err != nil {
			return err
		}
		file, err := renameio.NewPendingFile(program, renameio.WithPermissions(0o700), renameio.WithTempDir(filepath.Dir(program)))
		if err != nil {
			return err
		}
		if _, err := io.Copy(file, archive); err != nil {
			return errors.Join(err, file.Cleanup())
		}
		return file.CloseAtomicallyReplace()
	}
}
