package host

import (
	"cmp"
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/claims/credentials"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
)

// subscriber is a maintenance's use of one set of credentials. A host's machines may have several.
type subscriber struct {
	account.Subscriber
	source credentials.Source
}

// connections are the accounts that one reconcile uses.
type connections struct {
	used map[subscriber]bool
	// turns are those that it has taken, each with the subscriber that took it.
	turns map[*account.Account]subscriber
}

// connect takes a turn at the back end, which lasts until the reconcile ends.
func (s *hostScope) connect(ctx context.Context, source credentials.Source) (Connection, error) {
	if s.used == nil {
		s.connections = connections{map[subscriber]bool{}, map[*account.Account]subscriber{}}
	}
	self := subscriber{s.Subscriber(client.ObjectKeyFromObject(s.maintenance)), source}
	s.used[self] = true
	found, err := s.Credentials.Get(ctx, self, source)
	if err != nil {
		return Connection{}, err
	}
	joined := s.Accounts.Join(self, found.Credentials, "")
	identity, err := joined.Identity()
	if _, fromBackend := errors.AsType[*driver.Error](err); err != nil && !fromBackend && !errors.Is(err, account.ErrNotYet) {
		err = &driver.Error{Class: driver.Transient, Err: err}
	}
	if _, taken := s.turns[joined]; err == nil && !taken {
		if err = joined.Acquire(self); err == nil {
			s.turns[joined] = self
		}
	}
	return Connection{joined.Driver(), identity}, err
}

// requireFullLists fails with account.ErrNotYet until every inventory is fresh enough to start a step.
func (s *hostScope) requireFullLists() (err error) {
	for joined, self := range s.turns {
		err = cmp.Or(joined.RequireFullList(self), err)
	}
	return err
}

// disconnect ends the turns, and the subscriptions that this reconcile had no use for.
func (s *hostScope) disconnect(name string) {
	for joined := range s.turns {
		joined.Release()
	}
	for old := range s.joined[name] {
		if !s.used[old] {
			s.Accounts.Leave(old)
			s.Credentials.Forget(old)
		}
	}
	if s.joined[name] = s.used; s.used == nil {
		delete(s.joined, name)
	}
}
