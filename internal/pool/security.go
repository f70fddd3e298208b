package pool

import poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"

// Baseline returns the workers whose security settings a new set keeps, in order of preference.
// They are the installer's. Without those it is the first alone, since what one of several special
// sets has is not the cluster's rule.
func Baseline[Spec any](site *Site, workers Models[Spec]) Models[Spec] {
	if site.Pool.Spec.IgnoreWorkerSecurity {
		return nil
	}
	if installed := workers.Installed(); len(installed) > 0 {
		return installed
	}
	return workers[:min(len(workers), 1)]
}

// Insecure makes the Problem of a pool whose machines could not have what protects the workers.
func Insecure(setting, why string) *Problem {
	return Problemf(poolv1.UnsupportedConfigurationReason, "the cluster's workers have %s, and %s: create the pool again with settings that support it, or set spec.ignoreWorkerSecurity to go without it", setting, why)
}
