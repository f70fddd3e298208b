package cli

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/nodeyard/nodeyard/internal/controller/overview"
)

const (
	longestBar, shortestBar = 10, 4
	gibibyte                = 1 << 30
)

func share(u *overview.Usage) float64 {
	if u == nil || u.Total == 0 {
		return 0
	}
	return float64(u.Used) / float64(u.Total)
}

// gauge draws a bar that is empty or full only if it really is.
func gauge(u *overview.Usage, unit float64, length int) cell {
	const tight = 0.9
	if u == nil {
		return cell{text: "?"}
	}
	filled := min(max(int(math.Round(share(u)*float64(length))), 1), length-1)
	if u.Used <= 0 {
		filled = 0
	} else if u.Used >= u.Total {
		filled = length
	}
	c := cell{text: fmt.Sprintf("%s%s %s/%s", strings.Repeat("█", filled), strings.Repeat("░", length-filled), figure(u.Used, unit), figure(u.Total, unit))}
	if share(u) >= tight {
		c.color = yellow
	}
	return c
}

// figure rounds, but never to zero.
func figure(amount int64, unit float64) string {
	value := float64(amount) / unit
	if amount > 0 && value < 1 {
		return "<1"
	}
	return fmt.Sprintf("%.0f", value)
}

func (p statusPage) site(site overview.Site) string {
	heading := p.wrap(strings.TrimSuffix(site.Backend+": "+site.Server, ": "), "")
	switch {
	case site.Error != "":
		return heading + "Its hosts are not known, because it cannot be asked.\n"
	case len(site.Hosts) == 0:
		return heading + "It shows no host.\n"
	case site.Hosts[0].Hypervisor:
		return heading + p.hypervisors(site)
	default:
		return heading + p.stock(site)
	}
}

func (p statusPage) hypervisors(site overview.Site) string {
	hosts := site.Hosts
	if _, rest := shortened(p, hosts, p.rows, "host"); rest != "" {
		hosts = worstFirst(hosts, func(h overview.Host) float64 {
			return scoreIf(h.Unavailable != "", 200) + scoreIf(h.Maintenance != "", 100) + share(h.MemoryBytes)
		})
	}
	hosts, rest := shortened(p, hosts, p.rows, "host")
	var table *grid
	for bar := longestBar; bar >= shortestBar; bar-- {
		table = newGrid("HOST", "VMS", "MEMORY (GiB)", "CORES", "DISK (GiB)")
		for _, h := range hosts {
			p.addHypervisor(table, h, bar)
		}
		for _, storage := range sharedStorages(site.Hosts) {
			table.add(cell{text: storage.Name + " (shared)"}, cell{}, cell{}, cell{}, gauge(storage.Bytes, gibibyte, bar))
		}
		if totalWidth(table.widths(math.MaxInt)) <= p.width {
			break
		}
	}
	text := table.render(p.width, p.paint) + rest
	if site.HidesGuests {
		text += p.wrap("The token cannot see other people's VMs, so more may be allocated than is shown.", "")
	}
	return text
}

var maintenanceWords = map[string]string{"Cordon": "cordoned", "Evacuate": "evacuate", "Dead": "dead"}

func (p statusPage) addHypervisor(table *grid, h overview.Host, bar int) {
	name, guests := cell{text: h.Name}, fmt.Sprint(h.Machines)
	switch {
	case h.Maintenance != "":
		name = cell{h.Name + " (" + maintenanceWords[h.Maintenance] + ")", yellow}
	case h.Up != nil && !*h.Up:
		name = cell{h.Name + " (offline)", red}
	case h.Unavailable != "":
		name = cell{h.Name + " (closed)", yellow}
	}
	if h.OtherGuests == nil {
		guests += "+?"
	} else if *h.OtherGuests > 0 {
		guests += fmt.Sprintf("+%d", *h.OtherGuests)
	}
	// Cores are overcommitted on purpose.
	cores := gauge(h.Cores, 1, bar)
	cores.color = plain
	local := slices.DeleteFunc(slices.Clone(h.Storages), func(s overview.Storage) bool { return s.Shared })
	disk := cell{text: "-"}
	if len(local) > 0 || len(h.Storages) == 0 {
		disk = gauge(totalOf(local), gibibyte, bar)
	}
	table.add(name, cell{text: guests}, gauge(h.MemoryBytes, gibibyte, bar), cores, disk)
	for _, storage := range local {
		if p.full {
			table.add(cell{text: "  " + storage.Name}, cell{}, cell{}, cell{}, gauge(storage.Bytes, gibibyte, bar))
		}
	}
	for _, device := range h.Devices {
		// A card offers dozens of types of shares.
		if p.full || !strings.Contains(device.Name, "/") || share(device.Count) > 0 {
			table.add(cell{text: "  " + device.Name}, cell{}, gauge(device.Count, 1, bar))
		}
	}
}

// totalOf is nil unless every storage is known, and there is one.
func totalOf(storages []overview.Storage) (total *overview.Usage) {
	for _, storage := range storages {
		if storage.Bytes == nil {
			return nil
		}
		total = cmp.Or(total, &overview.Usage{})
		total.Used, total.Total = total.Used+storage.Bytes.Used, total.Total+storage.Bytes.Total
	}
	return total
}

func sharedStorages(hosts []overview.Host) []overview.Storage {
	byName := map[string]overview.Storage{}
	for _, h := range hosts {
		for _, storage := range h.Storages {
			if storage.Shared && byName[storage.Name].Bytes == nil {
				byName[storage.Name] = storage
			}
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b overview.Storage) int { return cmp.Compare(a.Name, b.Name) })
}

func (p statusPage) stock(site overview.Site) string {
	const tagsWidth = 40
	table := newGrid("POOL", "ZONE", "IN USE", "FREE", "FREE BY TAG")
	kept, rest := shortened(p, worstFirst(site.Stock, func(s overview.Stock) float64 { return scoreIf(s.InUse > 0, 1) }), p.rows, "row")
	for _, s := range kept {
		var tags []string
		for _, tag := range worstFirst(slices.Sorted(maps.Keys(s.FreeByTag)), func(tag string) float64 { return float64(s.FreeByTag[tag]) }) {
			tags = append(tags, fmt.Sprintf("%s %d", tag, s.FreeByTag[tag]))
		}
		row := texts(cmp.Or(s.Pool, "-"), cmp.Or(s.Zone, "-"), fmt.Sprint(s.InUse), fmt.Sprint(s.Free), p.enumerate(tags, tagsWidth))
		if s.Free == 0 {
			row[3].color = yellow
		}
		if !p.full {
			table.add(row...)
			continue
		}
		row[4].text = ""
		table.add(row...)
		for _, tag := range tags {
			table.add(texts("", "", "", "", tag)...)
		}
	}
	return table.render(p.width, p.paint) + rest
}
