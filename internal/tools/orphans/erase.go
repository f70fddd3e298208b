package orphans

import (
	"fmt"
	"slices"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// A note on an instance says how its machine was to erase it. The machine may have been edited since, or
// abandoned while the back end was down. So a note is a reason to ask, and never to erase.

var eraseModes = []string{
	string(infrav1.MaasDiskEraseNone), string(infrav1.MaasDiskEraseQuick), string(infrav1.MaasDiskEraseSecure),
	string(infrav1.MaasDiskEraseSecureOrQuick), string(infrav1.MaasDiskEraseFull),
}

// ParseDiskErase reads the value of --disk-erase, which may be empty.
func ParseDiskErase(text string) (infrav1.MaasDiskErase, error) {
	if text != "" && !slices.Contains(eraseModes, text) {
		return "", fmt.Errorf("%q is not a mode for --disk-erase: give one of %s", text, strings.Join(eraseModes, ", "))
	}
	return infrav1.MaasDiskErase(text), nil
}

// Disks says what a release would do to the orphan's disks, or returns "" if the release leaves them alone.
// It fails if the user has yet to choose.
func (f *Finder) Disks(orphan Orphan) (string, error) {
	if orphan.server == nil || orphan.copy != nil {
		return "", nil
	}
	switch {
	case !orphan.server.ErasesDisks:
		return "everything that is stored on it will be lost", nil
	case f.DiskErase == "" && orphan.NotedErase != "":
		return "", fmt.Errorf("its machine asked for disk erasure when it claimed the host, but that setting may have changed since: "+
			"give --disk-erase %s to erase all of its disks, including data disks, or --disk-erase None to leave their data to its next user", orphan.NotedErase)
	case f.DiskErase == "" || f.DiskErase == infrav1.MaasDiskEraseNone:
		return "no disk erasure was requested, so its next user can read its disks, unless the back end erases them anyway", nil
	default:
		return fmt.Sprintf("all of its disks will be erased (%s), including data disks", f.DiskErase), nil
	}
}
