package driver

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// Shape is what a machine's settings alone say of its Node.
type Shape struct {
	infrav1.NodeShape
	// Open is true if that is only a lower bound, on which a ShapeReader can improve.
	Open bool
}

// Hardware is the size of an instance. What is zero is unknown.
type Hardware struct {
	CPUs, MemoryMiB, DiskBytes int64
	Architecture               infrav1.Architecture
}

// Least returns the smaller of each size, and h's architecture.
func (h Hardware) Least(other Hardware) Hardware {
	h.CPUs, h.MemoryMiB, h.DiskBytes = min(h.CPUs, other.CPUs), min(h.MemoryMiB, other.MemoryMiB), min(h.DiskBytes, other.DiskBytes)
	return h
}

// Node returns the shape of a Linux Node on that hardware.
func (h Hardware) Node() infrav1.NodeShape {
	const mebibyte = 1 << 20
	shape := infrav1.NodeShape{Capacity: corev1.ResourceList{}, NodeInfo: infrav1.NodeInfo{Architecture: h.Architecture, OperatingSystem: "linux"}}
	add := func(name corev1.ResourceName, amount int64, format resource.Format) {
		if amount > 0 {
			shape.Capacity[name] = *resource.NewQuantity(amount, format)
		}
	}
	add(corev1.ResourceCPU, h.CPUs, resource.DecimalSI)
	add(corev1.ResourceMemory, h.MemoryMiB*mebibyte, resource.BinarySI)
	add(corev1.ResourceEphemeralStorage, h.DiskBytes/mebibyte*mebibyte, resource.BinarySI)
	return shape
}
