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

// settleReasons tell the reader of --help why each default settle time is as long as it is.
var settleReasons = map[string]string{
	maas.Backend.Name:       " MAAS accepts a request for 5 minutes after it was signed, and retries it for up to 90 seconds.",
	proxmox.Backend.Name:    " In Proxmox, a request may wait for a worker and then be forwarded for up to 30 seconds.",
	hivelocity.Backend.Name: " It also covers the delay until an accepted reload shows in the API. Hivelocity documents no limit.",
	kubemark.Backend.Name:   " These requests go to the API server of the cluster that hosts the Kubemark nodes.",
}
