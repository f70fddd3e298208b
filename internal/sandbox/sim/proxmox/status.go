package proxmox

import (
	"fmt"
	"time"
)

type haView struct {
	Managed int    `json:"managed"`
	State   string `json:"state,omitempty"`
}

// pressure is what version 9 reads from a running VM's cgroup.
type pressure struct {
	CPUSome    float64 `json:"pressurecpusome"`
	CPUFull    float64 `json:"pressurecpufull"`
	IOSome     float64 `json:"pressureiosome"`
	IOFull     float64 `json:"pressureiofull"`
	MemorySome float64 `json:"pressurememorysome"`
	MemoryFull float64 `json:"pressurememoryfull"`
}

type statusView struct {
	VMID      int     `json:"vmid"`
	Name      string  `json:"name"`
	Status    string  `json:"status"`
	QMPStatus string  `json:"qmpstatus"`
	Lock      string  `json:"lock,omitempty"`
	Tags      string  `json:"tags,omitempty"`
	Template  int     `json:"template,omitempty"`
	Agent     int     `json:"agent,omitempty"`
	Serial    int     `json:"serial,omitempty"`
	PID       int     `json:"pid,omitempty"`
	HA        haView  `json:"ha"`
	CPU       float64 `json:"cpu"`
	CPUs      int     `json:"cpus"`
	Mem       int64   `json:"mem"`
	MemHost   *int64  `json:"memhost,omitempty"`
	MaxMem    int64   `json:"maxmem"`
	Disk      int64   `json:"disk"`
	MaxDisk   int64   `json:"maxdisk"`
	Uptime    int64   `json:"uptime"`
	// NICs is keyed by the host's tap device.
	NICs map[string]netTraffic `json:"nics,omitempty"`
	netTraffic
	*pressure
}

func (s *Simulator) currentStatus(c call) (reply, error) {
	vm, err := s.site.load(c.host, c.vmid)
	if err != nil {
		return reply{}, err
	}
	sample, serialPorts := vm.sample(time.Now()), vm.Config.keys(inFamily("serial"))
	view := statusView{
		VMID: vm.ID, Name: sample.Name, Status: sample.Status, QMPStatus: sample.Status, Lock: vm.Config["lock"], Tags: vm.Config["tags"],
		Template: bit(sample.Template), Agent: bit(vm.Config.hasAgent()), Serial: bit(len(serialPorts) > 0), HA: haView{Managed: bit(vm.HA != ""), State: vm.HA},
		CPUs: sample.CPUs, MaxMem: int64(sample.MemoryMiB) * mib, MaxDisk: sample.DiskBytes, Uptime: sample.Uptime,
	}
	if vm.Running {
		view.PID, view.CPU, view.Mem, view.NICs = 0x1000+vm.Serial, 0.03, view.MaxMem, map[string]netTraffic{}
		for _, key := range vm.Config.keys(isNIC) {
			view.NICs[fmt.Sprintf("tap%di%s", vm.ID, key[len("net"):])] = netTraffic{}
		}
	}
	if s.site.Version >= 9 {
		if view.MemHost = new(view.Mem); vm.Running {
			view.pressure = &pressure{}
		}
	}
	return ok(view), nil
}
