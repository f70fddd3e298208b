package report

// Budgets are the most that the figures from simulated time may be. Tests enforce them.
var Budgets = map[Measure]map[Subject]float64{
	CallsPerMachine: {Proxmox: 25, MAAS: 8, Hivelocity: 15},
	DelaySeconds:    {Proxmox: 5, MAAS: 15},
	NoticeSeconds:   {Proxmox: 60, MAAS: 60, Hivelocity: 60},
}

// The targets for the figures from real time.
const (
	maxSlowdown      = 1.25
	maxMemoryMiB     = 200
	maxNodeMiB       = 0.5
	maxCallsAtRest   = 15
	maxStatusSeconds = 2
	maxGrowthForMany = Many / Few
)
