package example

import (
	"net/netip"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// The codes of the service's refusals.
const (
	codeNoSuchVM   = "NoSuchVM"
	codeTaken      = "Taken"
	codeWrongState = "WrongState"
)

// account may have VMs with the IDs from 1 to MaxVMs.
type account struct {
	User   string `json:"user"`
	MaxVMs int    `json:"maxVMs"`
}

// labels are where a VM bears the mark.
type labels struct {
	Mark   driver.Mark `json:"nodeyard-mark"`
	Holder string      `json:"nodeyard-holder"`
}

type newVM struct {
	Name      string `json:"name"`
	Image     string `json:"image"`
	CPUs      int64  `json:"cpus"`
	MemoryMiB int64  `json:"memoryMiB"`
	UserData  []byte `json:"userData"`
	Labels    labels `json:"labels"`
}

type vm struct {
	ID        string       `json:"id"`
	Name      string       `json:"name"`
	State     string       `json:"state"`
	Failure   string       `json:"failure"`
	Zone      string       `json:"zone"`
	Addresses []netip.Addr `json:"addresses"`
	Labels    labels       `json:"labels"`
}

// instance translates a VM into the core's terms.
func (v vm) instance() driver.Instance {
	i := driver.Instance{
		ID: v.ID, ProviderID: providerIDPrefix + v.ID, Mark: v.Labels.Mark, Holder: v.Labels.Holder, Hostname: v.Name,
		State: v.State, Detail: driver.OneLine(v.Failure), Zone: v.Zone, Addresses: v.Addresses, Power: driver.PowerUnknown,
	}
	switch v.State {
	case "creating":
		i.Phase = driver.Provisioning
	case "running":
		i.Phase, i.Power = driver.Running, driver.PowerOn
	case "stopped":
		i.Phase, i.Power = driver.Running, driver.PowerOff
	case "stopping", "starting":
		i.Phase = driver.Running
	case "failed":
		i.Phase, i.Power = driver.Failed, driver.PowerOff
	case "deleting":
		i.Phase = driver.Releasing
	default: // A later version of the service may have more states.
		i.Phase = driver.OutOfService
	}
	return i
}
