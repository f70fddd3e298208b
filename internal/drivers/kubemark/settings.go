package kubemark

import (
	"cmp"
	"maps"
	"runtime"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

func misconfigured(format string, args ...any) error {
	return driver.Errorf(driver.Misconfigured, format, args...)
}

// check refuses what the manager may not do for a tenant, and what would keep a Node from
// registering. What passes has no comma or equals sign that could change a flag's meaning.
func (o Options) check(m machine) error {
	s := m.Settings
	if _, err := capacityOf(s); err != nil {
		return err
	}
	if err := cmp.Or(checkLabels(s.KubemarkOptions.NodeLabels), checkTaints(s.KubemarkOptions.RegisterWithTaints)); err != nil || s.Runtime == infrav1.KubemarkInProcess {
		return err
	}
	switch {
	case len(s.ExtraMounts) > 0 && !o.AllowHostMounts:
		return misconfigured("extraMounts asks for the host mount %s (%s), and the manager runs without --kubemark-allow-host-mounts: remove extraMounts, since a hollow node needs nothing from its host",
			s.ExtraMounts[0].Name, s.ExtraMounts[0].HostPath)
	case s.Image == "" && m.KubernetesVersion == "":
		return misconfigured("the Machine has no spec.version, which is the tag of the image: set spec.version, or set image")
	case s.Image != "" && repositoryOf(s.Image) != o.Repository && !o.AllowAnyImage:
		return misconfigured("image %s is not from %s, and the manager runs without --kubemark-allow-any-image: use that repository, or remove image", s.Image, o.Repository)
	}
	return nil
}

func (o Options) image(m machine) string {
	return cmp.Or(m.Settings.Image, o.Repository+":"+strings.ReplaceAll(m.KubernetesVersion, "+", "_"))
}

func repositoryOf(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		return image[:colon]
	}
	return image
}

// shapeOf returns what the hollow node will report.
func shapeOf(m driver.Machine) (driver.Shape, error) {
	s := typed(m).Settings
	capacity, err := capacityOf(s)
	info := infrav1.NodeInfo{Architecture: infrav1.ArchitectureAmd64, OperatingSystem: "linux"}
	if runtime.GOARCH == string(infrav1.ArchitectureArm64) && s.Runtime == infrav1.KubemarkInProcess {
		info.Architecture = infrav1.ArchitectureArm64
	}
	return driver.Shape{NodeShape: infrav1.NodeShape{Capacity: capacity, NodeInfo: info}}, err
}

func capacityOf(s infrav1.KubemarkMachineSettings) (corev1.ResourceList, error) {
	capacity := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1"), corev1.ResourceMemory: resource.MustParse("4G")}
	own := corev1.ResourceList{}
	if s.NumCores > 0 {
		own[corev1.ResourceCPU] = *resource.NewQuantity(int64(s.NumCores), resource.DecimalSI)
	}
	if s.MemoryCapacity != nil {
		own[corev1.ResourceMemory] = *s.MemoryCapacity
	}
	maps.Copy(capacity, s.KubemarkOptions.ExtendedResources)
	for _, name := range slices.Sorted(maps.Keys(capacity)) {
		quantity := capacity[name]
		if stated, ok := own[name]; ok {
			if _, twice := s.KubemarkOptions.ExtendedResources[name]; twice && !stated.Equal(quantity) {
				return nil, misconfigured("%s is %s in kubemarkOptions.extendedResources, and %s in numCores or memoryCapacity: remove one", name, &quantity, &stated)
			}
			quantity, capacity[name] = stated, stated
		}
		counted := strings.Contains(string(name), "/") || name == corev1.ResourcePods
		switch {
		case len(validation.IsQualifiedName(string(name))) > 0:
			return nil, misconfigured("kubemarkOptions.extendedResources has the invalid name %q: use one such as example.com/gpu", name)
		case quantity.Sign() < 0, quantity.IsZero() && (name == corev1.ResourceCPU || name == corev1.ResourceMemory):
			return nil, misconfigured("the quantity of %s is %s: make it positive", name, &quantity)
		case quantity.CmpInt64(resource.MaxMilliValue) > 0:
			return nil, misconfigured("the quantity of %s is too large for Kubernetes to count: make it 8Pi or less", name)
		case counted && quantity.MilliValue()%1000 != 0:
			return nil, misconfigured("the quantity of %s is %s, and Kubernetes counts it in whole numbers: correct it", name, &quantity)
		}
	}
	return capacity, nil
}

// kubeletLabels are those in Kubernetes' own domains that a kubelet may give itself.
var kubeletLabels = []string{
	corev1.LabelHostname, corev1.LabelOSStable, corev1.LabelArchStable, corev1.LabelTopologyZone, corev1.LabelTopologyRegion,
	corev1.LabelFailureDomainBetaZone, corev1.LabelFailureDomainBetaRegion, corev1.LabelInstanceType, "beta.kubernetes.io/os", "beta.kubernetes.io/arch",
}

func checkLabels(labels map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		domain, _, prefixed := strings.Cut(key, "/")
		under := func(parent string) bool {
			return prefixed && (domain == parent || strings.HasSuffix(domain, "."+parent))
		}
		switch {
		case len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(labels[key])) > 0:
			return misconfigured("kubemarkOptions.nodeLabels has the invalid label %q=%q: correct it", key, labels[key])
		case (under("kubernetes.io") || under("k8s.io")) && !under("node.kubernetes.io") && !under("kubelet.kubernetes.io") && !slices.Contains(kubeletLabels, key):
			return misconfigured("a node may not give itself the label %s, and would never register: remove it from kubemarkOptions.nodeLabels; Cluster API passes node-role labels on from the Machine", key)
		}
	}
	return nil
}

func checkTaints(taints []corev1.Taint) error {
	effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
	for i, taint := range taints {
		if len(validation.IsQualifiedName(taint.Key))+len(validation.IsValidLabelValue(taint.Value)) > 0 || !slices.Contains(effects, taint.Effect) {
			return misconfigured("kubemarkOptions.registerWithTaints has the invalid taint %q: use a label's key and value, and NoSchedule, PreferNoSchedule or NoExecute", taint.ToString())
		}
		if slices.ContainsFunc(taints[:i], func(other corev1.Taint) bool { return other.MatchTaint(&taint) }) {
			return misconfigured("kubemarkOptions.registerWithTaints has %s with the effect %s twice: remove one", taint.Key, taint.Effect)
		}
	}
	return nil
}
