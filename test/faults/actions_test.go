package faults_test

import (
	"net/http"
	"slices"
	"time"

	"github.com/nodeyard/nodeyard/test/support/world"
)

// action is something that a schedule can have happen. It has either a fate or do.
type action struct {
	name string
	// weight says how often it is drawn.
	weight int

	// fate is what becomes of one operation of the class strikes.
	strikes operationClass
	fate    func(*run, event) world.Fault

	// do reports false if the action cannot happen now.
	do func(*run, event) bool
	// aimed is true if do counts the step of the one machine that it meets.
	aimed bool
	// on names the only back end on which it can happen, if there is just one.
	on string
	// meets, if set, narrows the steps that a full campaign must have it meet.
	meets []step
}

func (a action) happensOn(backend string) bool { return a.on == "" || a.on == backend }

var actions = slices.Concat(commonActions, proxmoxActions, migrationActions, maasActions)

var commonActions = []action{
	{name: "create", weight: 3, do: (*run).scaleUp},
	{name: "delete", weight: 5, do: (*run).scaleDown, aimed: true},
	{name: "delete-namespace", weight: 1, do: (*run).deleteNamespace},
	{name: "delete-secret", weight: 2, do: (*run).deleteSecret},
	{name: "hang", weight: 1, do: (*run).hang, aimed: true},

	strike("crash-before-write", kubernetesWrite, world.Fault{Drop: true, Crash: true}),
	strike("crash-after-write", kubernetesWrite, world.Fault{Crash: true}),
	strike("lose-write", kubernetesWrite, world.Fault{Drop: true}),
	strike("lose-write-reply", kubernetesWrite, world.Fault{LoseReply: true}),
	{name: "late-write-reply", weight: 3, strikes: kubernetesWrite, fate: (*run).lateReply},

	strike("crash-before-call", backendCall, world.Fault{Drop: true, Crash: true}),
	strike("crash-after-call", backendCall, world.Fault{Crash: true}),
	strike("lose-call", backendCall, world.Fault{Drop: true}),
	strike("lose-call-reply", backendCall, world.Fault{LoseReply: true}),
	strike("gateway-timeout", backendCall, world.Fault{LoseReply: true, Status: http.StatusGatewayTimeout}),
	{name: "late-call-reply", weight: 3, strikes: backendCall, fate: (*run).lateReply},
	{name: "late-call", weight: 4, strikes: backendCall, fate: (*run).lateCall},

	strike("crash-at-read", backendRead, world.Fault{Crash: true}),
	strike("lose-read", backendRead, world.Fault{Drop: true}),

	{name: "stop-manager", weight: 2, do: (*run).stopManager},
	{name: "stale-cache", weight: 3, do: (*run).staleCache},
	{name: "wipe-status", weight: 2, do: (*run).wipeStatus},
	{name: "restore", weight: 2, do: (*run).restore},
	{name: "pause", weight: 2, do: (*run).pause},
	{name: "move", weight: 3, do: (*run).move},

	{name: "fail-tasks", weight: 4, do: (*run).failTasks},
	{name: "outage", weight: 4, do: (*run).backendOutage},
	{name: "rate-limit", weight: 2, do: (*run).rateLimit},
	{name: "tenant", weight: 5, do: (*run).tenantTakes},
	{name: "rob", weight: 3, do: (*run).rob, aimed: true},
}

// weightedOn has each action of a back end as often as its weight says.
var actionNamed, weightedOn = func() (named map[string]action, weighted map[string][]action) {
	named, weighted = map[string]action{}, map[string][]action{}
	for _, a := range actions {
		named[a.name] = a
		for backend := range rigsOf {
			if a.happensOn(backend) {
				weighted[backend] = append(weighted[backend], slices.Repeat([]action{a}, a.weight)...)
			}
		}
	}
	return named, weighted
}()

func strike(name string, class operationClass, fault world.Fault) action {
	return action{name: name, weight: 3, strikes: class, fate: func(*run, event) world.Fault { return fault }}
}

// lateCall stays within the settle time, as the manual says that calls must.
func (r *run) lateCall(e event) world.Fault {
	late := min(e.lasts, r.SettleTime()-time.Minute)
	if lands := time.Now().Add(late); lands.After(r.landing) {
		r.landing = lands
	}
	return world.Fault{Late: late}
}

func (r *run) lateReply(e event) world.Fault {
	late := min(e.lasts, 25*time.Second)
	r.mu.Lock()
	defer r.mu.Unlock()
	if comes := time.Now().Add(late); comes.After(r.slow) {
		r.slow = comes
	}
	return world.Fault{LateReply: late}
}

// pick returns the zero value if there is nothing to choose from.
func pick[T any](e event, among []T) (chosen T) {
	if len(among) > 0 {
		chosen = among[e.choice%len(among)]
	}
	return chosen
}

func (r *run) machinesThat(fit func(*machine) bool) []*machine {
	return slices.DeleteFunc(slices.Clone(r.machines), func(m *machine) bool { return !fit(m) })
}
