package process

import "golang.org/x/sys/unix"

// SpareCPU returns the environment in which a Go program trades memory for CPU time, if this machine
// has memory to spare. A busy API server otherwise spends a quarter of its time collecting garbage.
func SpareCPU() []string {
	const plenty = 15 << 30
	var system unix.Sysinfo_t
	if unix.Sysinfo(&system) != nil || float64(system.Totalram)*float64(system.Unit) < plenty {
		return nil
	}
	return []string{"GOGC=300"}
}
