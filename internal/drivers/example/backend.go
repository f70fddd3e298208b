// Package example is a complete driver for an invented VM service, written to be read and copied.
// docs/develop/writing-a-driver.md walks through it, and ./sim is the service. No shipped program imports it.
package example

import (
	"fmt"
	"regexp"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/drivers/example/api"
)

// Backend describes the service to the manager.
var Backend = driver.Backend{
	Name: "example",
	Kinds: driver.Kinds{
		Machine: &api.ExampleMachine{}, MachineList: &api.ExampleMachineList{},
		Template: &api.ExampleMachineTemplate{}, TemplateList: &api.ExampleMachineTemplateList{},
		Cluster: &api.ExampleCluster{}, ClusterList: &api.ExampleClusterList{},
	},
	// The service promises that no request takes effect later than this.
	SettleTime:       5 * time.Minute,
	ParseCredentials: parseCredentials,
	InstanceID:       instanceID,
	MachineSettings:  driver.MachineSettings(settingsOf),
	ShapeOf:          shapeOf,
	// Every server has a VM 1.
	LocalIDs: true,
}

type settings = api.ExampleMachineSettings

// settingsOf is where a machine would inherit from its cluster, which may be nil.
func settingsOf(m *api.ExampleMachine, _ *api.ExampleCluster) settings {
	return m.Spec.ExampleMachineSettings
}

// shapeOf lets an autoscaler grow a group from zero.
func shapeOf(machine driver.Machine) (driver.Shape, error) {
	s := driver.WithSettings[settings](machine).Settings
	return driver.Shape{NodeShape: driver.Hardware{CPUs: s.CPUs, MemoryMiB: s.MemoryMiB}.Node()}, nil
}

const providerIDPrefix = "example://"

var providerIDForm = regexp.MustCompile(`^` + providerIDPrefix + `([1-9][0-9]*)$`)

func instanceID(providerID, _ string) (string, error) {
	match := providerIDForm.FindStringSubmatch(providerID)
	if match == nil {
		return "", fmt.Errorf("%q is not a valid provider ID for the example service; write it as %sNUMBER", providerID, providerIDPrefix)
	}
	return match[1], nil
}
