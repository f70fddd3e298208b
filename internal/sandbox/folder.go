// Package sandbox is a management cluster on one Linux machine: real Kubernetes, Cluster API and
// Nodeyard, with simulated back ends and guests. One background process runs all of it, and the
// commands talk to that process through a socket in the sandbox's folder.
package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// FolderVariable names the sandbox that commands act on when they are given none.
const FolderVariable = "NODEYARD_SANDBOX"

// formatVersion is that of the folder's layout and files. A release opens every earlier one.
const formatVersion = 1

// Folder is the absolute path of the folder that holds all of one sandbox's state.
type Folder string

// NewFolder resolves a path, which may be empty for the default.
func NewFolder(path string) (Folder, error) {
	if path == "" {
		path = os.Getenv(FolderVariable)
	}
	if path == "" {
		state := os.Getenv("XDG_STATE_HOME")
		if state == "" {
			home, err := os.UserHomeDir()
			if err != nil {
				return "", fmt.Errorf("there is no default directory for the sandbox; pass --dir: %w", err)
			}
			state = filepath.Join(home, ".local", "state")
		}
		path = filepath.Join(state, "nodeyard", "sandbox")
	}
	absolute, err := filepath.Abs(path)
	return Folder(absolute), err
}

func (f Folder) path(elements ...string) string {
	return filepath.Join(append([]string{string(f)}, elements...)...)
}

// Kubeconfig is the path of the management cluster's kubeconfig.
func (f Folder) Kubeconfig() string { return f.path("kubeconfig") }

// EnvFile is the path of the shell exports.
func (f Folder) EnvFile() string { return f.path("env") }

// Logs is the folder of the logs.
func (f Folder) Logs() string { return f.path("logs") }

// Program is the path of kubectl, clusterctl or nodeyard as the sandbox provides it.
func (f Folder) Program(name string) string { return f.path("bin", name) }

func (f Folder) settingsFile() string { return f.path("sandbox.json") }

// ownEntries are what a sandbox writes at the top of its folder.
var ownEntries = []string{"bin", "clusterctl", "control.sock", "env", "guests", "kubeconfig", "logs", "management", "pid", "simulators"}

// settings are what stays the same from one start of a sandbox to the next.
type settings struct {
	Format int `json:"format"`
	// The ports that the user's tools reach. They are in kubeconfigs, Secrets and claims.
	APIPort     int `json:"apiPort"`
	GatewayPort int `json:"gatewayPort"`
	// PlainPort is that of the simulator that has no TLS.
	PlainPort int `json:"maasPort"`
	// Installed is true once Cluster API is in the management cluster.
	Installed bool `json:"installed"`
	// EverOpen is true once it has run with the seal lifted, and so may hold claims on real machines.
	EverOpen bool `json:"everOpen,omitempty"`
	// NoSimulators and Upstream are those of the first start, so that a bootstrap cluster stays one.
	NoSimulators bool   `json:"noSimulators,omitempty"`
	Upstream     string `json:"upstream,omitempty"`
	// EmptySites is the option of the first start.
	EmptySites bool `json:"emptySites,omitempty"`
}

func (f Folder) loadSettings() (settings, error) {
	data, err := os.ReadFile(f.settingsFile())
	if errors.Is(err, fs.ErrNotExist) {
		for _, name := range ownEntries {
			if _, err := os.Lstat(f.path(name)); err == nil {
				return settings{}, fmt.Errorf("%s is not a sandbox directory, and its %q would be overwritten: choose another --dir", f, name)
			}
		}
		return settings{Format: formatVersion}, nil
	}
	var s settings
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	switch {
	case err != nil:
		return settings{}, fmt.Errorf("cannot read %s (%w): restore it, or choose another --dir", f.settingsFile(), err)
	case s.Format != formatVersion:
		return settings{}, fmt.Errorf("%s has format %d, and this nodeyard reads format %d: use the release that created it, or choose another --dir", f, s.Format, formatVersion)
	}
	return s, nil
}

func (f Folder) saveSettings(s settings) error {
	data, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(f.settingsFile(), append(data, '\n'), 0o600)
}

var errLocked = errors.New("the sandbox is running")

// lock takes the lock that a running sandbox holds on its folder. The kernel frees it when the
// process ends, however it ends, so it cannot be stale the way a PID file can.
func (f Folder) lock(mode int) (*os.File, error) {
	folder, err := os.Open(string(f))
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(folder.Fd()), mode|syscall.LOCK_NB); err == nil {
		return folder, nil
	}
	folder.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, errLocked
	}
	return nil, fmt.Errorf("locking %s: %w", f, err)
}

// running reports whether a sandbox process holds the folder.
func (f Folder) running() bool {
	lock, err := f.lock(syscall.LOCK_SH)
	if err == nil {
		lock.Close()
	}
	return errors.Is(err, errLocked)
}

// socketPath names the control socket through an open folder, because the path of a Unix socket
// may have only about 100 bytes.
func socketPath(folder *os.File) string {
	return fmt.Sprintf("/proc/self/fd/%d/control.sock", folder.Fd())
}
