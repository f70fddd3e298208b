package maas

import (
	"context"
	"maps"
	"slices"
	"strings"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// image is a boot resource under its full name, which is the only one that MAAS matches exactly.
type image struct {
	name string
	// kernel is empty if MAAS is to choose.
	kernel string
	// cpuFamilies are those for which it can be deployed.
	cpuFamilies []string
}

func (i image) String() string {
	if i.kernel != "" {
		return "image " + i.name + " with kernel " + i.kernel
	}
	return "image " + i.name
}

// image finds the image that the settings name, and fails if MAAS could not deploy it as they ask.
func (c *catalog) image(ctx context.Context, s infrav1.MaasMachineSettings) (image, error) {
	name, resources, err := c.findImage(ctx, s.Image)
	if err != nil {
		return image{}, err
	}
	if resources, err = forArchitecture(name, resources, statedFamily(s)); err != nil {
		return image{}, err
	}
	found, anyComplete := image{name: name}, false
	// Ubuntu has a resource for each kernel, and one for each CPU family is enough.
	for _, resource := range resources {
		family := cpuFamily(resource.Architecture)
		if slices.Contains(found.cpuFamilies, family) {
			continue
		}
		detail, err := c.imageDetails.Get(ctx, resource)
		if err != nil {
			return image{}, err
		}
		complete, bootsInMemory := detail.usable()
		if anyComplete = anyComplete || complete; complete && (bootsInMemory || !s.DeployInMemory) {
			found.cpuFamilies = append(found.cpuFamilies, family)
		}
	}
	switch {
	case !anyComplete:
		return image{}, driver.Errorf(driver.Misconfigured, "MAAS has only a part of image %s: wait for its upload or import to finish, or upload it again", name)
	case len(found.cpuFamilies) == 0:
		return image{}, driver.Errorf(driver.Misconfigured, "image %s cannot run from memory, which spec.deployInMemory requires: use Ubuntu's own image, or upload one as tgz or txz", name)
	case s.Kernel != "":
		return c.withKernel(ctx, found, resources, s.Kernel)
	default:
		return found, nil
	}
}

// forArchitecture returns an image's resources for a CPU family, or all if that is empty.
func forArchitecture(name string, resources []bootResource, family string) ([]bootResource, error) {
	var kept []bootResource
	others := tally{}
	for _, resource := range resources {
		if other := cpuFamily(resource.Architecture); family == "" || other == family {
			kept = append(kept, resource)
		} else {
			others[other]++
		}
	}
	if len(kept) == 0 {
		return nil, driver.Errorf(driver.Misconfigured, "MAAS has image %s only for %s: upload or import it for %s, or change spec.architecture", name, others, family)
	}
	return kept, nil
}

func (d bootResourceDetail) usable() (complete, bootsInMemory bool) {
	for _, set := range d.Sets {
		complete = complete || set.Complete
		for _, file := range set.Files {
			bootsInMemory = bootsInMemory || (set.Complete && slices.Contains([]string{"squashfs", "root-tgz", "root-txz"}, file.Type))
		}
	}
	return complete, bootsInMemory
}

func (c *catalog) findImage(ctx context.Context, wanted string) (string, []bootResource, error) {
	resources, err := c.images.Get(ctx)
	if err != nil {
		return "", nil, err
	}
	byName := map[string][]bootResource{}
	for _, resource := range resources {
		name := resource.Name
		if !strings.Contains(name, "/") {
			name = "custom/" + name
		}
		byName[name] = append(byName[name], resource)
	}
	for _, name := range []string{wanted, "custom/" + wanted} {
		if byName[name] != nil {
			return name, byName[name], nil
		}
	}
	all := slices.Collect(maps.Keys(byName))
	switch sameName := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !strings.HasSuffix(name, "/"+wanted) }); len(sameName) {
	case 0:
		return "", nil, driver.Errorf(driver.Misconfigured, "MAAS has no image %q: upload or import it, or replace the machine with one whose spec.image is one of %s", wanted, driver.Enumerate(all))
	case 1:
		return sameName[0], byName[sameName[0]], nil
	default:
		return "", nil, driver.Errorf(driver.Misconfigured, "image %q is ambiguous: replace the machine with one whose spec.image is one of %s", wanted, driver.Enumerate(sameName))
	}
}
