package maas

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// kernelName matches names such as ga-24.04, hwe-24.04-lowlatency and hwe-22.04-edge.
var kernelName = regexp.MustCompile(`(?:^|-)(ga|hwe)-(\d\d\.\d\d)(-.+)?$`)

// withKernel leaves an image only the CPU families for which MAAS has a kernel. MAAS lists each kernel
// as a resource of its Ubuntu release, with the kernel's name in place of the subarchitecture.
func (c *catalog) withKernel(ctx context.Context, found image, resources []bootResource, kernel string) (image, error) {
	all, err := c.images.Get(ctx)
	if err != nil {
		return image{}, err
	}
	var families, others []string
	for _, resource := range all {
		family, name, _ := strings.Cut(resource.Architecture, "/")
		if !slices.Contains(found.cpuFamilies, family) || !slices.ContainsFunc(resources, resource.hasKernelsFor) {
			continue
		}
		if name != kernel {
			others = append(others, name)
			continue
		}
		detail, err := c.imageDetails.Get(ctx, resource)
		if err != nil {
			return image{}, err
		}
		if complete, _ := detail.usable(); complete {
			families = append(families, family)
		}
	}
	if len(families) == 0 {
		slices.Sort(others)
		return image{}, driver.Errorf(driver.Misconfigured, "MAAS has no kernel %q for image %s on %s: add it to MAAS's images, or change spec.kernel; MAAS has %s",
			kernel, found.name, driver.Enumerate(found.cpuFamilies), driver.Enumerate(slices.Compact(others)))
	}
	slices.Sort(families)
	found.kernel, found.cpuFamilies = kernel, slices.Compact(families)
	return found, nil
}

// hasKernelsFor reports whether MAAS may take an image's kernel from a resource. For an image that does
// not name its Ubuntu release, MAAS uses the site's release for commissioning, which can be any.
func (r bootResource) hasKernelsFor(image bootResource) bool {
	if cpuFamily(r.Architecture) != cpuFamily(image.Architecture) {
		return false
	}
	for _, release := range []string{image.Name, image.BaseImage} {
		if strings.HasPrefix(release, "ubuntu/") {
			return r.Name == release
		}
	}
	return strings.HasPrefix(r.Name, "ubuntu/")
}

// olderKernel orders as MAAS does: by release, and then ga, hwe and edge. It is false if it cannot tell.
func olderKernel(a, b string) bool {
	rank := func(kernel string) string {
		parts := kernelName.FindStringSubmatch(kernel)
		switch {
		case parts == nil:
			return ""
		case strings.HasSuffix(parts[3], "-edge"):
			return parts[2] + " hwe edge"
		default:
			return parts[2] + " " + parts[1]
		}
	}
	return rank(a) != "" && rank(a) < rank(b)
}
