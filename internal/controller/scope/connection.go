package scope

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/credentials"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
)

// connection is a reconcile's use of an account.
type connection struct {
	// Account is nil until Connect has found the credentials.
	Account  *account.Account
	identity driver.Identity
	source   credentials.Source
	// Established lets an object that holds nothing connect with credentials that serve nothing new.
	Established bool
	// Limits must be heeded before anything is picked, taken or adopted.
	Limits credentials.Limits
	// connected is true once Connect was called, and unavailable is then why it failed.
	connected          bool
	unavailable        error
	acquired, released bool
	// inputs describes what, beside the spec and the credentials, the calls of this reconcile depend on.
	inputs func() string
}

func (s *Scope) subscriber() subscriber {
	return subscriber{s.Controller, client.ObjectKeyFromObject(s.object)}
}

// Connect joins the account of the credentials that ref names, or of the default ones if it names
// none, and follows the instance id. It calls nobody.
func (s *Scope) Connect(ctx context.Context, ref *infrav1.CredentialsReference, id string) error {
	s.connected = true
	found, err := s.credentials(ctx, ptr.Deref(ref, infrav1.CredentialsReference{}))
	if err == nil && !s.Deleting() && !s.Established && !s.claimedWith(s.source) {
		err = found.NoClaims
	}
	if err != nil {
		s.Accounts.Leave(s.subscriber())
		s.unavailable = err
		return err
	}
	s.Account, s.Limits = s.Accounts.Join(s.subscriber(), found.Credentials, id), found.Limits
	s.identity, s.unavailable = s.Account.Identity()
	if s.unavailable != nil && !reportable(s.unavailable) {
		s.unavailable = &driver.Error{Class: driver.Transient, Err: s.unavailable}
	}
	return s.unavailable
}

// claimedWith reports whether the object holds something under a source's credentials. A cluster's
// claim on an address names none, and goes on with any.
func (s *Scope) claimedWith(source credentials.Source) bool {
	claim := s.Claim()
	return claim != nil && claim.ID != "" && (claim.SecretName == source.Secret.Name || claim.SecretName == "")
}

func (s *Scope) credentials(ctx context.Context, ref infrav1.CredentialsReference) (credentials.Access, error) {
	s.source = credentials.Source{Secret: client.ObjectKey{Namespace: s.object.GetNamespace(), Name: ref.Name}, Key: ref.Key}
	if ref.Namespace != "" && ref.Namespace != s.source.Secret.Namespace {
		return credentials.Access{}, driver.Errorf(driver.Misconfigured,
			"credentialsRef names the namespace %s, but references across namespaces are not allowed: copy the Secret to %s, and remove credentialsRef.namespace", ref.Namespace, s.source.Secret.Namespace)
	}
	return s.Credentials.Get(ctx, s.subscriber(), s.source)
}

// Acquire must succeed before the driver is used. After a failure it repeats that error, until the
// time to retry has come or the spec, the credentials or the inputs have changed.
func (s *Scope) Acquire(inputs func() string) error {
	if s.acquired {
		return nil
	}
	s.inputs = inputs
	if err := s.backingOff(); err != nil {
		return err
	}
	if err := s.Account.Acquire(s.subscriber()); err != nil {
		// The subscriber that was woken for a free turn may have had no use for it.
		s.RequeueWithin(s.Accounts.Options().BusyInterval)
		return err
	}
	s.acquired = true
	return nil
}

// Release ends the reconcile's turn at the back end. Defer it, so that a panic does not use the turn up.
func (s *Scope) Release() {
	if s.acquired && !s.released {
		s.released = true
		s.Account.Release()
	}
}

// Follow has the object woken when the instance id changes.
func (s *Scope) Follow(id string) { s.Account.Follow(s.subscriber(), id) }

// RequireFullList fails with account.ErrNotYet until the inventory is fresh enough for a pick.
func (s *Scope) RequireFullList() error { return s.Account.RequireFullList(s.subscriber()) }

// SetPace says how soon the object needs to hear of a change.
func (s *Scope) SetPace(pace account.Pace) {
	if s.Account != nil {
		s.Account.SetPace(s.subscriber(), pace)
	}
}

// NewClaim returns a claim with a new token and no ID, under the present credentials.
func (s *Scope) NewClaim() infrav1.Claim {
	token := fmt.Sprintf("%016x%016x", s.Random.Uint64(), s.Random.Uint64())
	return infrav1.Claim{
		Holder: kinds.Holder(s.object), Token: token, Mark: string(kinds.Mark(s.object, token)),
		Server: s.identity.Server, User: s.identity.User, SecretName: s.source.Secret.Name, SecretKey: s.source.Key,
	}
}

// Record protects the present credentials, and then stores the object as change leaves it.
func (s *Scope) Record(ctx context.Context, change func()) error {
	return s.Credentials.Hold(ctx, s.source.Secret, func() error {
		change()
		return s.Save(ctx)
	})
}

// Server names the back end that the present credentials lead to.
func (s *Scope) Server() string { return s.identity.Server }

// Identity says whose the present credentials are.
func (s *Scope) Identity() driver.Identity { return s.identity }

// SameIdentity reports whether the present credentials are those of the claim. Others prove nothing,
// unless they see the claim's mark (rule 5).
func (s *Scope) SameIdentity() bool {
	claim := s.Claim()
	return claim != nil && s.identity.Same(driver.Identity{Server: claim.Server, User: claim.User})
}

// UntrustedError is the error of credentials that prove nothing.
func (s *Scope) UntrustedError() error {
	claim := s.Claim()
	return driver.Errorf(driver.Misconfigured,
		"%s was claimed on %s as %s, but the credentials now point to %s as %s, where it does not have this object's mark: restore the earlier credentials",
		claim.ID, claim.Server, claim.User, s.identity.Server, s.identity.User)
}

// Rebind writes the present credentials into the claim, once they have proven to work for it.
func (s *Scope) Rebind(ctx context.Context) error {
	claim, same := s.Claim(), s.SameIdentity()
	if claim.Server == s.identity.Server && claim.User == s.identity.User && claim.SecretName == s.source.Secret.Name && claim.SecretKey == s.source.Key {
		return nil
	}
	if claim.SecretName != s.source.Secret.Name && s.Limits.NoClaims != nil {
		return s.Limits.NoClaims
	}
	err := s.Record(ctx, func() {
		claim.Server, claim.User = s.identity.Server, s.identity.User
		claim.SecretName, claim.SecretKey = s.source.Secret.Name, s.source.Key
	})
	if err == nil && !same {
		s.Event(ctx, corev1.EventTypeNormal, "Rebound", "%s is now held on %s as %s", claim.ID, claim.Server, claim.User)
	}
	return err
}
