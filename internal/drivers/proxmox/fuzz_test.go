package proxmox

import (
	"maps"
	"reflect"
	"testing"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// No description of the user's may hide a VM's mark, forge one, or add a disk to those that go with it.
func FuzzNotes(f *testing.F) {
	ours := notes{mark: driver.NewMark("token", "default", "worker"), holder: "default/worker"}
	for _, seed := range []string{"", "```\r\n", "nodeyard-disks: scsi9", notes{mark: "theirs", disks: []string{"scsi1"}}.describe("a copy", "100")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		description := ours.describe(text, "100")
		if got := readNotes(description, "100"); !reflect.DeepEqual(got, ours) {
			t.Errorf("%q is read as %+v", description, got)
		}
		if got := readNotes(description, "101"); got.mark != "" {
			t.Errorf("a clone of %q has the mark %s", description, got.mark)
		}
	})
}

// We write back what we have read, with one property changed.
func FuzzProperties(f *testing.F) {
	for _, seed := range []string{"local:vm-100-disk-0,size=20G", "virtio=BC:24:11:00:00:01,bridge=vmbr0,,tag=", "file=a=b", ",=", "=a=b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		read := parseProperties(text)
		if again := parseProperties(read.String()); !maps.Equal(read, again) {
			t.Errorf("%q is read as %q, and written as %q", text, map[string]string(read), read.String())
		}
	})
}
