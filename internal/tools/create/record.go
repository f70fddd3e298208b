package create

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/nodeyard/nodeyard/internal/tools/statefile"
)

// phase says how far a cluster has come. Where its objects are during a move is in the pivot's journal.
type phase string

const (
	// drafted: there are only files.
	drafted phase = ""
	// applying: the management cluster may have the Cluster. From here on, it never changes.
	applying phase = "Applying"
	// applied: it has had the Cluster, so one that is missing has been deleted or moved.
	applied phase = "Applied"
	// available: all machines have been up. Nothing is applied any more.
	available phase = "Available"
)

// record is what a second run needs to know of the first. It is found by the cluster's name alone, so neither
// the working directory nor the kubeconfig can hide it. Each change is written before the step that it announces.
type record struct {
	Phase phase `json:"phase,omitempty"`
	// Dir has the manifest, and DirFlag is how the user named it.
	Dir     string `json:"dir,omitempty"`
	DirFlag string `json:"dirFlag,omitempty"`
	// Written has a checksum of each file that the command has written. Any other is the user's.
	Written []string `json:"written,omitempty"`
	// Said is what the user gave, and Planned is that with all that was discovered.
	Said    Answers `json:"said,omitzero"`
	Planned Answers `json:"planned,omitzero"`

	// The rest is set from the phase applying on.
	Namespace string `json:"namespace,omitempty"`
	// Management is nil for the bootstrap cluster.
	Management *address `json:"management,omitempty"`
	// Servers are the back ends' URLs, and Addresses the ranges that the cluster has there.
	Servers   []string `json:"servers,omitempty"`
	Addresses []string `json:"addresses,omitempty"`
	// OwnClass is false if the namespace had the class already.
	OwnClass bool `json:"ownClass,omitempty"`
	// Applied is a checksum of the files as they were last applied.
	Applied string `json:"applied,omitempty"`
}

// records is the directory of all of this user's.
type records string

func (r records) path(name string) string { return filepath.Join(string(r), name+".json") }

// holds is true for a file of one of the bootstrap clusters.
func (r records) holds(path string) bool {
	relative, err := filepath.Rel(string(r), path)
	return err == nil && filepath.IsLocal(relative)
}

// load returns the zero record if there is none.
func (r records) load(name string) (record, error) {
	stored, err := statefile.Load[record](r.path(name))
	if err == nil && !slices.Contains([]phase{drafted, applying, applied, available}, stored.Phase) {
		err = fmt.Errorf("this nodeyard does not know the phase %q", stored.Phase)
	}
	if err != nil {
		return record{}, fmt.Errorf("cannot read the record of the cluster %s in %s (%w): restore it, or delete it if that cluster is gone", name, r.path(name), err)
	}
	return stored, nil
}

func (r records) save(name string, stored record) error { return statefile.Save(r.path(name), stored) }

// lock keeps a second command off a cluster. The kernel frees it when the process ends, however it ends.
func (r records) lock(name string) (*flock.Flock, error) {
	if err := os.MkdirAll(string(r), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(string(r), name+".lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("another `nodeyard create cluster %s` is running: wait for it, or interrupt it", name)
	}
	return lock, err
}

// lockAll keeps two clusters from being given the same addresses at once.
func (r records) lockAll(ctx context.Context) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(string(r), ".lock"))
	_, err := lock.TryLockContext(ctx, 100*time.Millisecond)
	return lock, err
}

func checksum(contents ...[]byte) string {
	hash := sha256.New()
	for _, content := range contents {
		hash.Write(content)
		hash.Write([]byte{0})
	}
	return hex.EncodeToString(hash.Sum(nil))
}
