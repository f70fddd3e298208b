package maas

import (
	"cmp"
	"slices"
	"strings"
)

// commissioningRelease supplies the kernels for every image that is not Ubuntu's own.
const commissioningRelease = "ubuntu/noble"

func family(architecture string) string {
	name, _, _ := strings.Cut(architecture, "/")
	return name
}

// resourceFor returns an image's resource for a host's architecture, or else the one that it is given.
func (s *Simulator) resourceFor(h *Host, image Image) Image {
	if i := slices.IndexFunc(s.site.Images, func(other Image) bool {
		return other.Name == image.Name && family(other.Architecture) == family(h.Architecture)
	}); i >= 0 {
		return s.site.Images[i]
	}
	return image
}

// checkKernel lets a name pass that has neither ga nor hwe in it, since MAAS then chooses without a word.
func (s *Simulator) checkKernel(h *Host, image Image, kernel string) (reply, bool) {
	if !isKernel(kernel) {
		return reply{}, false
	}
	release := commissioningRelease
	if strings.HasPrefix(image.Name, "ubuntu/") {
		release = image.Name
	}
	switch available := slices.ContainsFunc(s.site.Images, func(other Image) bool {
		return other.Name == release && other.Architecture == family(h.Architecture)+"/"+kernel && !other.Incomplete
	}); {
	case !available:
		return invalid("hwe_kernel", "%s is not available for %s on %s.", kernel, release, h.Architecture), true
	case isKernel(h.MinKernel) && compareKernels(kernel, h.MinKernel) < 0:
		return invalid("hwe_kernel", "chosen kernel (%s) is older than minimal kernel required by the machine (%s).", kernel, h.MinKernel), true
	default:
		return reply{}, false
	}
}

func isKernel(name string) bool {
	return strings.HasPrefix(name, "ga-") || strings.HasPrefix(name, "hwe-")
}

// compareKernels goes by the release, then the channel, and then the flavour.
func compareKernels(a, b string) int {
	x, y := strings.Split(a, "-"), strings.Split(b, "-")
	edge := func(parts []string) int { return min(slices.Index(parts, "edge"), 0) }
	return cmp.Or(cmp.Compare(x[1], y[1]), cmp.Compare(edge(x), edge(y)), cmp.Compare(x[0], y[0]), cmp.Compare(len(x), len(y)))
}
