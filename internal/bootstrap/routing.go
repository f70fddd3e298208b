package bootstrap

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"regexp"
	"slices"
)

// MainTable is the routing table of a route that names none.
const MainTable = 254

// VRF is a device that gives some interfaces a routing table of their own. Its routes are those of
// its interfaces, which must name its table.
type VRF struct {
	Name  string
	Table int32
	// Interfaces are names from the guest's Interfaces.
	Interfaces []string
	Rules      []Rule
}

// Rule sends the packets that match it to a routing table. One of From and To may be the zero Prefix.
type Rule struct {
	From, To netip.Prefix
	Table    int32
	// Priority is left to the guest if it is 0.
	Priority uint32
}

// A VRF's name is that of a device and part of a file's.
var vrfName = regexp.MustCompile(`\A\w[\w.-]{0,14}\z`)

func (g Guest) validateVRFs() error {
	names, vrfOf := map[string]bool{}, map[string]string{}
	for _, nic := range g.Interfaces {
		names[nic.Name], vrfOf[nic.Name] = true, ""
	}
	for _, vrf := range g.VRFs {
		if err := vrf.validate(); err != nil {
			return fmt.Errorf("VRF %q %w", vrf.Name, err)
		}
		if names[vrf.Name] {
			return fmt.Errorf("VRF %q has the name of another device: rename it", vrf.Name)
		}
		names[vrf.Name] = true
		for _, name := range vrf.Interfaces {
			switch other, exists := vrfOf[name]; {
			case !exists:
				return fmt.Errorf("VRF %q lists %q, which is not one of the machine's NICs: add that NIC, or correct the name", vrf.Name, name)
			case other != "":
				return fmt.Errorf("VRF %q lists %q, which is already in VRF %q: list each NIC once", vrf.Name, name, other)
			}
			vrfOf[name] = vrf.Name
		}
	}
	return nil
}

func (v VRF) validate() error {
	switch {
	case !vrfName.MatchString(v.Name):
		return errors.New("has an invalid name: use up to 15 letters, digits, dots, dashes and underscores")
	case v.Table < 1 || v.Table == MainTable || v.Table == MainTable+1:
		return errors.New("has no table of its own: use a number above 0, other than 254 and 255")
	case slices.ContainsFunc(v.Rules, func(r Rule) bool { return r.Table != v.Table }):
		return errors.New("has a rule for another table: move that rule to a NIC")
	}
	return validateRules(v.Rules)
}

func validateRules(rules []Rule) error {
	for _, rule := range rules {
		from, to := rule.From, rule.To
		switch {
		case !from.IsValid() && !to.IsValid(), from.Addr().Is4In6(), to.Addr().Is4In6():
			return errors.New("has a rule without a valid source or destination: use an IPv4 or IPv6 prefix")
		case from.IsValid() && to.IsValid() && from.Addr().Is4() != to.Addr().Is4():
			return fmt.Errorf("has a rule from %s to %s: use one IP version in a rule", from, to)
		case rule.Table < 1:
			return errors.New("has a rule without a table: name the table that it leads to")
		// netplan 0.106 writes it as a negative number.
		case rule.Priority > math.MaxInt32:
			return fmt.Errorf("has a rule with the priority %d, which netplan cannot set: use at most %d", rule.Priority, math.MaxInt32)
		}
	}
	return nil
}

func (r Route) inMainTable() bool { return r.Table == 0 || r.Table == MainTable }

// vrfOf returns the name of an interface's VRF, or "".
func (g Guest) vrfOf(nic Interface) string {
	for _, vrf := range g.VRFs {
		if slices.Contains(vrf.Interfaces, nic.Name) {
			return vrf.Name
		}
	}
	return ""
}

// outsideVRFs returns the interfaces whose addresses and routes the guest's own programs use.
func (g Guest) outsideVRFs() []Interface {
	return slices.DeleteFunc(slices.Clone(g.Interfaces), func(nic Interface) bool { return g.vrfOf(nic) != "" })
}

// usesOtherTables says whether the network needs more than the main routing table.
func (g Guest) usesOtherTables() bool {
	return len(g.VRFs) > 0 || slices.ContainsFunc(g.Interfaces, func(nic Interface) bool {
		return len(nic.Rules) > 0 || slices.ContainsFunc(nic.Routes, func(r Route) bool { return !r.inMainTable() })
	})
}
