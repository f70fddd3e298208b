package hivelocity

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodeyard/nodeyard/internal/driver"
)

// The keys of tags, which are KEY=VALUE. Devices carry them for years, so they must not change. All
// but the first two are those of Hivelocity's own provider, and mean what they meant to it.
const (
	markTag   = "nodeyard-mark"
	holderTag = "nodeyard-holder"

	useTag = "caphv-use"
	// machineTag keeps the old provider off the device. Hivelocity's cloud controller manager also
	// wants it to be the Node's name.
	machineTag     = "caphv-machine-name"
	machineTypeTag = "caphv-machine-type"
	// clusterTag, without machineTag, reserves a device for a cluster of that name.
	clusterTag    = "caphv-cluster-name"
	quarantineTag = "caphv-permanent-error"

	labelPrefix = "caphvlabel:"
)

// trouble is why a device is quarantined, as its tag says. None is longer than the old provider's,
// since the limit on a tag's length is not known.
type trouble string

const (
	stuckReloading trouble = "reloading"
	notWiped       trouble = "not-wiped"
	// stuckOn is the only one after which the device is known never to have had the bootstrap data.
	stuckOn trouble = "stuck-on"
)

// tags are free text. A write replaces them all, so each starts from a fresh read.
type tags []string

func (t tags) values(key string) []string {
	var values []string
	for _, tag := range t {
		if value, found := strings.CutPrefix(tag, key+"="); found {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func (t tags) has(key string) bool { return len(t.values(key)) > 0 }

// value joins several values, so that a device with two marks is nobody's.
func (t tags) value(key string) string { return strings.Join(t.values(key), ",") }

func (t tags) with(key, value string) tags { return append(t.without(key), key+"="+value) }

// without never returns nil: null may not clear the list.
func (t tags) without(keys ...string) tags {
	return slices.DeleteFunc(append(tags{}, t...), func(tag string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(tag, key+"=") })
	})
}

func (t tags) optedIn() bool { return t.value(useTag) == "allow" }

func (t tags) mark() driver.Mark { return driver.Mark(t.value(markTag)) }

// No tag is known to have had a slash or a dot, and no name in Kubernetes has what stands for them.
var toTag, fromTag = strings.NewReplacer("/", ":", ".", "_"), strings.NewReplacer(":", "/", "_", ".")

func (t tags) holder() string { return fromTag.Replace(t.value(holderTag)) }

func (t tags) marked(claim driver.Claim) tags {
	return t.with(markTag, string(claim.Mark)).with(holderTag, toTag.Replace(claim.Holder))
}

// unmarked also ends the old provider's claim on an adopted device. A cluster's name without a
// machine's type is the user's reservation, and stays.
func (t tags) unmarked() tags {
	if t.has(machineTypeTag) {
		t = t.without(clusterTag, machineTypeTag)
	}
	return t.without(markTag, holderTag, machineTag)
}

// quarantined does not add to the number of tags, which may be at its limit.
func (t tags) quarantined(why trouble, since time.Time) tags {
	return t.without(machineTag).with(quarantineTag, string(why)+"-since-"+since.UTC().Format(time.RFC3339))
}

func (t tags) trouble() trouble {
	why, _, _ := strings.Cut(t.value(quarantineTag), "-since-")
	return trouble(why)
}

func (t tags) labels() labels.Set {
	set := labels.Set{}
	for _, tag := range slices.Sorted(slices.Values(t)) {
		if label, is := strings.CutPrefix(tag, labelPrefix); is {
			key, value, _ := strings.Cut(label, "=")
			set[key] = value
		}
	}
	return set
}
