package overview

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"sigs.k8s.io/cluster-api/util/annotations"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// problems folds those that are alike, so that an outage under a thousand machines is one line.
type problems struct {
	list  []Problem
	index map[[3]string]int
}

// add joins the earlier problem that has the same level, reason and likeness.
func (p *problems) add(level Level, reason, likeness, subject, message string) {
	key := [3]string{string(level), reason, likeness}
	i, known := p.index[key]
	if !known {
		if p.index == nil {
			p.index = map[[3]string]int{}
		}
		i, p.index[key], p.list = len(p.list), len(p.list), append(p.list, Problem{Level: level, Reason: reason, Message: strings.TrimSpace(message)})
	}
	if subjects := p.list[i].Subjects; len(subjects) == 0 || subjects[len(subjects)-1] != subject {
		p.list[i].Subjects = append(subjects, subject)
	}
}

// Add puts problems behind those that are at least as grave.
func (r *Report) Add(problems ...Problem) {
	order := []Level{Critical, Unchecked, Warning, Note}
	r.Problems = append(r.Problems, problems...)
	slices.SortStableFunc(r.Problems, func(a, b Problem) int { return slices.Index(order, a.Level) - slices.Index(order, b.Level) })
}

// sentence ends a text with a full stop. Only a plain word gets a capital, since a name must stay as it is.
func sentence(text string) string {
	first, _, _ := strings.Cut(text, " ")
	if slices.Contains([]string{"the", "no", "it", "its", "a", "every", "this", "only", "none", "without", "cannot"}, first) {
		letter, size := utf8.DecodeRuneInString(text)
		text = string(unicode.ToUpper(letter)) + text[size:]
	}
	if text == "" || strings.HasSuffix(text, ".") {
		return text
	}
	return text + "."
}

func (p *problems) addSite(at *site) {
	for _, v := range at.views {
		if v.Err != nil {
			p.add(Unchecked, "SiteUnreadable", v.Err.Error(), at.String(), "Its hosts and its room are not known. "+sentence(v.Err.Error()))
		}
	}
	if len(at.views) == 0 {
		p.add(Unchecked, "SiteUnreadable", "", at.String(), "Its hosts and its room are not known. "+sentence(errNotConnected.Error()))
	}
	for _, host := range at.places {
		p.addHost(host)
	}
}

func (p *problems) addHost(host *place) {
	const nearlyFull = 0.9
	switch down := host.Hypervisor && host.Liveness == driver.HostDown; {
	case down && len(host.members) > 0:
		message := fmt.Sprintf("It is offline, and has %s.", count(len(host.members), "machine"))
		if host.maintenance == nil || host.maintenance.Spec.Mode != infrav1.HostDead {
			message += fmt.Sprintf(" Bring it back or, if it is lost, run `nodeyard host dead %s`.", host.Name)
		}
		p.add(Critical, infrav1.HostOfflineReason, host.site.server+host.ID, host.Name, message)
	case host.maintenance != nil:
	case host.Unavailable != "" && len(host.members) == 0, host.Unavailable != "" && host.Hypervisor:
		p.add(Warning, "HostUnavailable", host.Unavailable, host.Name, "It "+host.Unavailable+", and gets no new machine.")
	case host.Silent && host.claimed:
		p.add(Warning, "PowerUnknown", "", host.Name, "Its power controller does not answer.")
	}
	for _, storage := range host.Storages {
		if bytes := storage.Bytes; bytes.Known() && float64(bytes.Used) >= nearlyFull*float64(bytes.Total) {
			subject := storage.Name
			if !storage.Shared {
				subject += " on " + host.Name
			}
			p.add(Warning, "StorageNearlyFull", fmt.Sprint(storage.Shared, storage.Name), subject, "The storage is at least 90% full.")
		}
	}
}

func (p *problems) addCluster(c *cluster) {
	name, members := c.String(), c.etcdMembers()
	down := c.lacksQuorum()
	switch _, running := c.quorumOf(members); {
	case !c.DeletionTimestamp.IsZero():
	case down:
		p.add(Critical, "QuorumLost", name, name, fmt.Sprintf("Only %d of %s run, so the cluster's API is down.", len(running), count(len(members), "control-plane member")))
	case c.unreachable() != nil:
		p.add(Critical, infrav1.WorkloadClusterUnreachableReason, name, name,
			"Cluster API cannot reach its API server, so the state of its Nodes is not known. "+sentence(driver.OneLine(c.unreachable().Message)))
	}
	if c.infra != nil {
		p.addTroubles(c, c.infra, name)
	}
	for _, m := range c.members {
		p.addMachine(c, m)
	}
	if annotations.IsPaused(c.Cluster, c.Cluster) {
		p.add(Note, "Paused", "", name, "The cluster is paused, so its machines' states may be outdated.")
	}
	if !c.DeletionTimestamp.IsZero() {
		p.add(Note, infrav1.DeletingReason, "", name, "The cluster is being deleted.")
		return
	}
	for _, g := range c.groups {
		// Until the cluster is up, Cluster API holds them back on purpose.
		if len(g.members) < g.wanted && !g.controlPlane && slices.ContainsFunc(c.members, (*member).joined) {
			p.add(Warning, "MachinesMissing", "", c.Namespace+"/"+g.name, fmt.Sprintf("Cluster API has not created all Machines of this %s. If that lasts, its conditions say why.", g.kind.Kind))
		}
	}
	// A rollout has one member too many.
	if host, most := mostShared(members); most > 1 && !slices.ContainsFunc(c.groups, func(g *group) bool { return g.controlPlane && len(members) > g.wanted }) {
		p.add(Warning, infrav1.MembersShareHostReason, name, name, fmt.Sprintf("%d of its %d control-plane members are on %s.", most, len(members), host))
	}
	if !down {
		p.addVerdict(c, c.quorum, "NoQuorumAfterHostLoss", "It would not survive the loss of a host")
	}
	if c.afterLoss == c.upgrade {
		p.addVerdict(c, c.upgrade, "NoRoom", "It has no room for an upgrade, or for the loss of a host")
		return
	}
	p.addVerdict(c, c.afterLoss, "NoRoomAfterHostLoss", "It would not recover from the loss of a host")
	p.addVerdict(c, c.upgrade, "NoRoomForUpgrade", "An upgrade would get stuck")
}

func (p *problems) addVerdict(c *cluster, v Verdict, reason, consequence string) {
	switch {
	case v.Answer == No:
		p.add(Warning, reason, v.Cause, c.String(), consequence+". "+sentence(v.Cause))
	// The site has a problem of its own.
	case v.Answer == Unknown && !strings.HasSuffix(v.Cause, cannotBeAsked):
		p.add(Unchecked, "Unjudged", v.Cause, c.String(), "Not every question about it has an answer. "+sentence(v.Cause))
	}
}

// critical are the troubles that mean that something does not run.
var critical = []string{
	infrav1.MachinePoweredOffReason, infrav1.MachineNotRunningReason, infrav1.MachineNotFoundReason, infrav1.MachineLostReason, infrav1.ClaimLostReason,
	infrav1.ProvisioningFailedReason, infrav1.NodeNotJoinedReason, infrav1.CredentialsInvalidReason, infrav1.BackendUnreachableReason, infrav1.EndpointFailedReason,
}

// addTroubles reports whether there were any.
func (p *problems) addTroubles(c *cluster, object infrav1.Object, subject string) bool {
	troubles := kinds.Troubles(object)
	for _, trouble := range troubles {
		level, likeness, message := Warning, c.String(), sentence(trouble.Message)
		if slices.Contains(critical, trouble.Shared) {
			level = Critical
		}
		if slices.Contains([]string{infrav1.CredentialsInvalidReason, infrav1.BackendUnreachableReason, infrav1.RateLimitedReason}, trouble.Shared) {
			likeness, message = object.LifecycleFinalizer(), "The manager cannot use the back end. "+message
			if claim := object.GetClaim(); claim != nil {
				likeness = claim.Server
			}
		}
		p.add(level, trouble.Shared, likeness, subject, message)
	}
	return len(troubles) > 0
}

func (p *problems) addMachine(c *cluster, m *member) {
	switch {
	case m.hostDown() && m.place != nil: // The host has the problem.
	case m.hostDown():
		p.add(Critical, infrav1.HostOfflineReason, m.hostName(), m.String(), "Its host "+m.hostName()+" was offline when the manager last asked.")
	case m.infra != nil && p.addTroubles(c, m.infra, m.String()):
	case m.nodeDown() && !m.leaving():
		p.add(Critical, nodeNotReady, c.String(), m.String(), "Its Node is not Ready.")
	}
	claim := m.claim()
	switch {
	case claim == nil || claim.Move == nil:
	case claim.Move.UnderWay():
		p.add(Note, infrav1.MovingCondition, m.String(), m.String(), fmt.Sprintf("It is moving from %s to %s.", claim.Move.From, claim.Move.To))
	case claim.Move.Stage == infrav1.MoveFailed && m.place != nil && m.place.maintenance != nil && m.place.ID == claim.Move.From:
		p.add(Warning, "MoveFailed", m.String(), m.String(), fmt.Sprintf("It could not move to %s. %s", claim.Move.To, sentence(claim.Move.Message)))
	}
}
