package machine

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/driver"
)

const (
	// ownLabelsAnnotation lists, on a Node, the labels that Nodeyard set, with their values.
	ownLabelsAnnotation = "nodeyard.io/labels"
	// failureDomainLabel names the host's group, since a CSI driver may need the zone label for the host.
	failureDomainLabel = "nodeyard.io/failure-domain"
	// fieldManager is the name under which an API server files the manager's writes.
	fieldManager = "nodeyard-manager"
)

// labelNode makes Nodeyard's own labels on a Node say where its instance is. It writes nothing.
func (s *machineScope) labelNode(ctx context.Context, workload client.Reader, node *corev1.Node) error {
	if !s.seen.Ours {
		return nil
	}
	instance, csi := s.described(), s.Backend.CSIDriver
	if instance.Zone == "" && instance.Region == "" {
		return nil
	}
	l, err := s.labelsOf(ctx, node, corev1.LabelTopologyRegion, corev1.LabelTopologyZone, csi.RegionLabel, csi.HostLabel, failureDomainLabel)
	if err != nil {
		return err
	}
	defer l.record()

	region := instance.Region
	// Volumes are tied to the region that they were made in, so only a person may change it.
	if region == "" || instance.RegionIsDefault {
		region = cmp.Or(l.own[corev1.LabelTopologyRegion], l.own[csi.RegionLabel], region)
	}
	if instance.RegionIsDefault && regionOf(node, csi) == "" {
		shared, err := s.regionOfSiblings(ctx, workload)
		if err != nil {
			return err
		}
		region = cmp.Or(shared, region)
	}
	if csi.Name == "" {
		l.set(corev1.LabelTopologyRegion, region)
		l.set(corev1.LabelTopologyZone, instance.Zone)
		return nil
	}
	l.setAlike(region, corev1.LabelTopologyRegion, csi.RegionLabel)
	return l.setHost(ctx, workload, instance, csi)
}

// nodeLabels tells Nodeyard's labels on a Node from everyone else's.
type nodeLabels struct {
	node *corev1.Node
	own  labels.Set
}

// labelsOf counts a label as Nodeyard's while it has the value that Nodeyard gave it.
func (s *machineScope) labelsOf(ctx context.Context, node *corev1.Node, keys ...string) (nodeLabels, error) {
	record, recorded := node.Annotations[ownLabelsAnnotation]
	l := nodeLabels{node: node, own: labels.Set{}}
	if listed, err := labels.ConvertSelectorToLabelsMap(record); err == nil {
		maps.Copy(l.own, listed)
	}
	maps.DeleteFunc(l.own, func(key, value string) bool { return node.Labels[key] != value })
	if recorded || !slices.ContainsFunc(keys, l.isTheirs) {
		return l, nil
	}
	// An earlier release kept no record. The API server knows who wrote a label, but the cache drops that.
	live := &corev1.Node{}
	workload, err := s.reconciler.Workloads.GetUncachedClient(ctx, client.ObjectKeyFromObject(s.Cluster))
	if err == nil {
		err = workload.Get(ctx, client.ObjectKeyFromObject(node), live)
	}
	for _, key := range keys {
		if l.isTheirs(key) && slices.Equal(writersOfLabel(live, key), []string{fieldManager}) {
			l.own[key] = node.Labels[key]
		}
	}
	return l, err
}

func writersOfLabel(node *corev1.Node, key string) (managers []string) {
	for _, entry := range node.ManagedFields {
		var fields struct {
			Metadata struct {
				Labels map[string]any `json:"f:labels"`
			} `json:"f:metadata"`
		}
		if entry.FieldsV1 != nil && json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) == nil && fields.Metadata.Labels["f:"+key] != nil {
			managers = append(managers, entry.Manager)
		}
	}
	return managers
}

func (l nodeLabels) record() {
	metav1.SetMetaDataAnnotation(&l.node.ObjectMeta, ownLabelsAnnotation, l.own.String())
}

func (l nodeLabels) isTheirs(key string) bool {
	return metav1.HasLabel(l.node.ObjectMeta, key) && !l.own.Has(key)
}

// set leaves someone else's label alone. It removes Nodeyard's if the value is empty, or no label can hold it.
func (l nodeLabels) set(key, value string) {
	switch {
	case l.isTheirs(key):
	case value == "" || len(validation.IsValidLabelValue(value)) > 0:
		delete(l.own, key)
		delete(l.node.Labels, key)
	default:
		l.own[key] = value
		metav1.SetMetaDataLabel(&l.node.ObjectMeta, key, value)
	}
}

func (l nodeLabels) contradict(value string, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return l.isTheirs(key) && l.node.Labels[key] != value })
}

// setAlike is for labels that must not differ. If someone has given one another value, Nodeyard's give way.
func (l nodeLabels) setAlike(value string, keys ...string) {
	if l.contradict(value, keys...) {
		value = ""
	}
	for _, key := range keys {
		l.set(key, value)
	}
}

// setHost gives the zone label to the host where the CSI driver is installed. The driver reports the
// host as the Node's zone, and a kubelet refuses to register a driver that contradicts a label.
func (l nodeLabels) setHost(ctx context.Context, workload client.Reader, instance driver.Instance, csi driver.CSIDriver) error {
	group := ""
	if instance.Zone != instance.Host {
		group = instance.Zone
	}
	l.set(failureDomainLabel, group)
	if group != "" || l.contradict(instance.Host, corev1.LabelTopologyZone, csi.HostLabel) {
		err := workload.Get(ctx, client.ObjectKey{Name: csi.Name}, &storagev1.CSIDriver{})
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		if err == nil {
			l.setAlike(instance.Host, corev1.LabelTopologyZone, csi.HostLabel)
			return nil
		}
	}
	l.set(corev1.LabelTopologyZone, instance.Zone)
	l.set(csi.HostLabel, instance.Host)
	return nil
}
