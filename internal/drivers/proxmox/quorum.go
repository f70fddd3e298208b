package proxmox

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// A host without quorum goes on answering reads, from its last copy of the cluster's state. It calls
// a VMID free that the others have given out since, and for five minutes it lists every host as online.

// quorumCheckInterval is how long lists may come from such a host. They prove nothing.
const quorumCheckInterval = 30 * time.Second

// quorumView is the cluster as a host that has quorum sees it. What that host says from then on
// is no older than the view.
type quorumView struct {
	// client asks only the URL that gave the view.
	client *client
	// members are all hosts of the cluster, and offline are those outside the quorum.
	members, offline []string
}

var errNoQuorumPrivilege = errors.New("lacks Sys.Audit on /, which Nodeyard needs to tell whether a host has quorum, and so whether a VM is gone: " +
	"run `pveum role add NodeyardQuorum --privs Sys.Audit` and `pveum acl modify / --users USER --roles NodeyardQuorum --propagate 0`; for a token with privilege separation, repeat the `pveum acl` command with --tokens")

func (c *client) lacksQuorumPrivilege() error {
	return driver.Errorf(driver.Misconfigured, "the token %s %w", c.tokenID, errNoQuorumPrivilege)
}

// requireQuorumPrivilege keeps a VM from being made whose deletion could never finish.
func (d *Driver) requireQuorumPrivilege(granted permissions) error {
	if granted.allow("/", "Sys.Audit") {
		return nil
	}
	return d.client.lacksQuorumPrivilege()
}

// askForQuorum returns the host that answers for a client of one URL, if it has quorum. A single host always
// has. The flag in /cluster/status will not do: once corosync has stopped, it goes on saying yes.
func askForQuorum(ctx context.Context, c *client) (host string, err error) {
	rows, err := get[[]haRow](ctx, c, "/cluster/ha/status/current", nil)
	if _, forbidden := httpkit.RefusedWith(err, http.StatusForbidden); forbidden {
		return "", c.lacksQuorumPrivilege()
	}
	if err != nil {
		return "", err
	}
	for _, row := range rows {
		if row.Type == "quorum" && row.Quorate.bool() {
			return string(row.Node), nil
		}
	}
	return "", driver.Errorf(driver.Transient,
		"the host at %s has no quorum, so what it says may be outdated: check `pvecm status` there, or add another host of the cluster to %s", c.currentURL(), urlKey)
}

// findQuorum asks the URLs in turn, and makes the first whose host has quorum the current one.
// It returns a client of that URL alone, and the host.
func (c *client) findQuorum(ctx context.Context) (*client, string, error) {
	failures, start := make([]error, len(c.urls)), int(c.current.Load())
	for i := range c.urls {
		index := (start + i) % len(c.urls)
		single := c.through(c.urls[index])
		host, err := askForQuorum(ctx, single)
		if err == nil {
			c.current.Store(int32(index))
			return single, host, nil
		}
		failures[index] = err
	}
	// A host that is down must not hide the missing privilege.
	return nil, "", failures[max(0, slices.IndexFunc(failures, func(err error) bool { return errors.Is(err, errNoQuorumPrivilege) }))]
}

// checkQuorum is findQuorum for a list, which a token without the privilege may have too: its machines run on.
func (c *client) checkQuorum(ctx context.Context) (privileged bool, err error) {
	if _, _, err := c.findQuorum(ctx); !errors.Is(err, errNoQuorumPrivilege) {
		return true, err
	}
	return false, nil
}

// viewQuorum takes the members only from the very host that has shown its quorum. Behind a load
// balancer it takes some tries until that one answers again.
func (c *client) viewQuorum(ctx context.Context) (quorumView, error) {
	const triesForEachHost = 3
	single, host, err := c.findQuorum(ctx)
	for try, hosts := 0, 1; err == nil && try < triesForEachHost*hosts; try++ {
		var rows []memberRow
		rows, err = get[[]memberRow](ctx, single, "/cluster/status", nil)
		rows = slices.DeleteFunc(rows, func(row memberRow) bool { return row.Type != "node" })
		if slices.ContainsFunc(rows, func(row memberRow) bool { return row.Local.bool() && string(row.Name) == host }) {
			return newQuorumView(single, rows), err
		}
		hosts = max(hosts, len(rows))
	}
	if err == nil {
		err = driver.Errorf(driver.Transient, "each request to %s reaches a different host: list the hosts' own URLs in %s, instead of that load balancer", single.currentURL(), urlKey)
	}
	return quorumView{}, err
}

func newQuorumView(c *client, hosts []memberRow) quorumView {
	view := quorumView{client: c}
	for _, host := range hosts {
		if view.members = append(view.members, string(host.Name)); !host.Online.bool() {
			view.offline = append(view.offline, string(host.Name))
		}
	}
	return view
}

// readSite refuses a list from a host outside the quorum, to which a load balancer may have led
// since the view was taken. No such host lists itself as offline.
func (v quorumView) readSite(ctx context.Context) (*site, error) {
	s, err := readSite(ctx, v.client)
	if err == nil && slices.ContainsFunc(v.offline, func(host string) bool { return !s.offline(host) }) {
		err = driver.Errorf(driver.Transient,
			"the answers from %s disagree on which hosts are offline: if that is a load balancer, remove %s from it", v.client.currentURL(), driver.Enumerate(v.offline))
	}
	return s, err
}

// hasLeft reports whether a host is known to have been removed from the cluster.
func (d *Driver) hasLeft(ctx context.Context, host string) bool {
	if d.memory.site().has(host) {
		return false
	}
	view, err := d.client.viewQuorum(ctx)
	return err == nil && !slices.Contains(view.members, host)
}
