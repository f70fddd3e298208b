package maas

import (
	"encoding/json"
	"strings"
	"testing"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

func TestOnlyTheSystemsOwnDisksMayBeWiped(t *testing.T) {
	var h host
	if err := json.Unmarshal([]byte(`{"boot_disk": {"id": 2, "partitions": [{"used_for": "Active raid-1 device for md0"}]}, "physicalblockdevice_set": [
		{"id": 1, "name": "unused", "used_for": "Unused", "filesystem": null},
		{"id": 2, "name": "boot"},
		{"id": 3, "name": "mirror", "partitions": [{"used_for": "Active raid-1 device for md0"}]},
		{"id": 4, "name": "spare", "used_for": "Spare raid-1 device for md0"},
		{"id": 5, "name": "root", "partitions": [{"filesystem": {"mount_point": "/"}}]},
		{"id": 6, "name": "scratch", "tags": ["nodeyard-wipe"]},
		{"id": 7, "name": "other-raid", "used_for": "Active raid-1 device for md01"},
		{"id": 8, "name": "longhorn", "filesystem": {"mount_point": "/var/lib/longhorn"}}]}`), &h); err != nil {
		t.Fatal(err)
	}
	if got := h.wouldWipe(infrav1.MaasMachineSettings{}); !strings.Contains(got, "its disks longhorn, other-raid, unused, and wipes") {
		t.Errorf("a deployment to disk: %q", got)
	}
	if got := h.wouldWipe(infrav1.MaasMachineSettings{DeployInMemory: true}); got != "" {
		t.Errorf("a deployment to memory: %q", got)
	}
}
