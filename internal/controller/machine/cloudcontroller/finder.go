// Package cloudcontroller finds out whether a workload cluster has a cloud controller manager that
// initializes Nodes. Kubernetes keeps no record of that, so it goes by the traces that one leaves.
package cloudcontroller

import (
	"context"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// freshFor is how long a survey that found no controller may be acted on.
	freshFor = 5 * time.Second
	// memory is how long a cluster or a Node is remembered that nobody has asked about.
	memory = time.Hour
)

// Survey is the result of one look at a cluster.
type Survey struct {
	// Controller is nil if none was found, or if Err is set.
	Controller *Controller
	// StaleLease names a Lease that a controller has stopped renewing.
	StaleLease string
	// FirstNode is when the oldest Node registered, by the workload cluster's clock.
	FirstNode time.Time
	Err       error
}

// Finder shares one survey among all Nodes of a cluster, and reads nothing unless it is asked.
// Its zero value is ready for concurrent use.
type Finder struct {
	mu       sync.Mutex
	clusters map[client.ObjectKey]*cluster
}

type cluster struct {
	asked, swept time.Time
	nodes        map[types.UID]span

	latest     Survey
	surveyedAt time.Time
	// surveying is true while one caller reads the cluster. Only that caller uses renewals.
	surveying bool
	renewals  renewals
}

type span struct{ first, latest time.Time }

// cluster needs the lock.
func (f *Finder) cluster(key client.ObjectKey) *cluster {
	if f.clusters == nil {
		f.clusters = map[client.ObjectKey]*cluster{}
	}
	if f.clusters[key] == nil {
		maps.DeleteFunc(f.clusters, func(_ client.ObjectKey, c *cluster) bool { return time.Since(c.asked) > memory })
		f.clusters[key] = &cluster{nodes: map[types.UID]span{}, renewals: renewals{}}
	}
	c := f.clusters[key]
	if time.Since(c.swept) > memory {
		maps.DeleteFunc(c.nodes, func(_ types.UID, s span) bool { return time.Since(s.latest) > memory })
		c.swept = time.Now()
	}
	c.asked = time.Now()
	return c
}

// Waited notes that a Node waits to be initialized, and returns for how long this process has known that.
func (f *Finder) Waited(key client.ObjectKey, node types.UID) time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	c := f.cluster(key)
	s, known := c.nodes[node]
	if s.latest = time.Now(); !known {
		s.first = s.latest
	}
	c.nodes[node] = s
	return s.latest.Sub(s.first)
}

// Survey reads Nodes through cached, and all else through live. A result that keeps Nodes waiting is
// reused for keepFor. fresh is false if the result is an old one, because another caller is surveying.
func (f *Finder) Survey(ctx context.Context, key client.ObjectKey, keepFor time.Duration, cached client.Reader, live func() (client.Reader, error)) (_ Survey, fresh bool) {
	f.mu.Lock()
	c := f.cluster(key)
	if c.latest.Controller == nil && c.latest.Err == nil {
		keepFor = freshFor
	}
	if fresh = time.Since(c.surveyedAt) < keepFor; fresh || c.surveying {
		defer f.mu.Unlock()
		return c.latest, fresh
	}
	c.surveying = true
	f.mu.Unlock()

	var result Survey
	defer func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		c.latest, c.surveyedAt, c.surveying = result, time.Now(), false
	}()
	reader, err := live()
	if err == nil {
		result, err = survey(ctx, cached, reader, c.renewals)
	}
	if err != nil {
		result = Survey{Err: err}
	}
	return result, true
}
