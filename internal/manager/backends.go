package manager

import (
	"github.com/nodeyard/nodeyard/internal/drivers/hivelocity"
	"github.com/nodeyard/nodeyard/internal/drivers/kubemark"
	"github.com/nodeyard/nodeyard/internal/drivers/kubemark/hook"
	"github.com/nodeyard/nodeyard/internal/drivers/maas"
	"github.com/nodeyard/nodeyard/internal/drivers/proxmox"
)

// Backends is the one list of back ends. No other file of the manager names one.
var Backends = []Backend{
	NewBackend(maas.Backend),
	NewBackend(proxmox.Backend),
	NewBackend(hivelocity.Backend),
	NewBackend(kubemark.Backend).WithHook(hook.New),
}
