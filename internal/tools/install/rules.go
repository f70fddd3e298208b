package install

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/manager"
)

// rules are the least of the whole installation's that a part's manager needs.
func (p Part) rules(whole []Object) ([]rbacv1.PolicyRule, error) {
	var rules []rbacv1.PolicyRule
	for _, object := range whole {
		if object.GetKind() != "ClusterRole" {
			continue
		}
		if err := edit(object.DeepCopy(), func(role *rbacv1.ClusterRole) {
			switch role.Name {
			case p.Provider():
				rules = append(rules, role.Rules...)
			case wholeName:
				rules = append(rules, p.narrow(role.Rules)...)
			}
		}); err != nil {
			return nil, err
		}
	}
	return rules, nil
}

func (p Part) narrow(rules []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	var narrowed []rbacv1.PolicyRule
	for _, rule := range rules {
		if rule.Resources = slices.DeleteFunc(rule.Resources, func(resource string) bool { return !p.uses(rule.APIGroups[0], resource) }); len(rule.Resources) > 0 {
			narrowed = append(narrowed, rule)
		}
	}
	if p == Pools {
		return narrowed
	}
	// --beside-other-managers reads these.
	others := rbacv1.PolicyRule{APIGroups: []string{infrav1.GroupVersion.Group}, Verbs: []string{"get", "list", "watch"}}
	for _, b := range slices.DeleteFunc(slices.Clone(manager.Backends), func(b manager.Backend) bool { return Part(b.Name) == p }) {
		if others.Resources = append(others.Resources, strings.ToLower(b.Machine.Name)+"s"); b.Cluster != nil {
			others.Resources = append(others.Resources, strings.ToLower(b.Cluster.Name)+"s")
		}
	}
	return append(narrowed, others)
}

func (p Part) uses(group, resource string) bool {
	// Every manager has its callers reviewed.
	if group == "authentication.k8s.io" || group == "authorization.k8s.io" {
		return true
	}
	i := slices.IndexFunc(manager.Backends, func(b manager.Backend) bool { return Part(b.Name) == p })
	if i < 0 {
		return false
	}
	_, reuses := manager.Backends[i].Machine.New().(infrav1.HostReuser)
	switch b := manager.Backends[i]; {
	case group == "ipam.cluster.x-k8s.io":
		return b.StaticAddresses()
	case group == "controlplane.cluster.x-k8s.io", resource == "machinedeployments", resource == "machinesets", strings.HasPrefix(resource, "hostmaintenances"):
		return b.HasHosts()
	case strings.HasPrefix(resource, "kepthosts"):
		return reuses
	case resource == "nodeyardreservations":
		return b.StaticAddresses() || b.ReservesInstances
	default:
		// Any kind of remediation can be for any machine.
		return group != infrav1.GroupVersion.Group || ownerOf(resource) == p || strings.Contains(resource, "remediations")
	}
}
