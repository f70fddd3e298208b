package scope

import (
	"context"
	"fmt"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/credentials"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/account"
)

// session is a pass's use of an account.
type session struct {
	// Account is nil until Connect has found the credentials.
	Account  *account.Account
	identity driver.Identity
	source   credentials.Source
	// Established lets an object that holds nothing connect with credentials that serve nothing new.
	Established bool
	// Limits must be heeded before anything is picked, taken or adopted.
	Limits credentials.Limits
	// connected is true once Connect was called, and unavailable is then why it failed.
	connected       bool
	unavailable     error
	entered, exited bool
	// inputs describes what, beside the spec and the credentials, the calls of this pass depend on.
	inputs func() string
}

func (p *Pass) subscriber() subscriber {
	return subscriber{p.Controller, client.ObjectKeyFromObject(p.object)}
}

// Connect joins the account of the credentials that ref names, or of the default ones if it names
// none, and follows the instance id. It calls nobody.
func (p *Pass) Connect(ctx context.Context, ref *infrav1.CredentialsReference, id string) error {
	p.connected = true
	found, err := p.credentials(ctx, ptr.Deref(ref, infrav1.CredentialsReference{}))
	if err == nil && !p.Deleting() && !p.Established && !p.claimedWith(p.source) {
		err = found.NoClaims
	}
	if err != nil {
		p.Accounts.Leave(p.subscriber())
		p.unavailable = err
		return err
	}
	p.Account, p.Limits = p.Accounts.Join(p.subscriber(), found.Credentials, id), found.Limits
	p.identity, p.unavailable = p.Account.Identity()
	if p.unavailable != nil && !reportable(p.unavailable) {
		p.unavailable = &driver.Error{Class: driver.Transient, Err: p.unavailable}
	}
	return p.unavailable
}

// claimedWith reports whether the object holds something under a source's credentials. A cluster's
// claim on an address names none, and goes on with any.
func (p *Pass) claimedWith(source credentials.Source) bool {
	claim := p.Claim()
	return claim != nil && claim.ID != "" && (claim.SecretName == source.Secret.Name || claim.SecretName == "")
}

func (p *Pass) credentials(ctx context.Context, ref infrav1.CredentialsReference) (credentials.Access, error) {
	p.source = credentials.Source{Secret: client.ObjectKey{Namespace: p.object.GetNamespace(), Name: ref.Name}, Key: ref.Key}
	if ref.Namespace != "" && ref.Namespace != p.source.Secret.Namespace {
		return credentials.Access{}, driver.Errorf(driver.Misconfigured,
			"credentialsRef names the namespace %s, and a reference never leaves its own: copy the Secret to %s, and remove credentialsRef.namespace", ref.Namespace, p.source.Secret.Namespace)
	}
	return p.Credentials.Get(ctx, p.subscriber(), p.source)
}

// Enter must succeed before the driver is used. After a failure it repeats that error, until the
// time to retry has come or the spec, the credentials or the inputs have changed.
func (p *Pass) Enter(inputs func() string) error {
	if p.entered {
		return nil
	}
	p.inputs = inputs
	if err := p.heldOff(); err != nil {
		return err
	}
	if err := p.Account.Enter(p.subscriber()); err != nil {
		// The subscriber that was woken for a free turn may have had no use for it.
		p.RequeueWithin(p.Accounts.Options().BusyInterval)
		return err
	}
	p.entered = true
	return nil
}

// Exit ends the pass's turn at the back end. Defer it, so that a panic does not use the turn up.
func (p *Pass) Exit() {
	if p.entered && !p.exited {
		p.exited = true
		p.Account.Exit()
	}
}

// Follow has the object woken when the instance id changes.
func (p *Pass) Follow(id string) { p.Account.Follow(p.subscriber(), id) }

// RequireSurvey fails with account.ErrNotYet until the inventory is fresh enough for a pick.
func (p *Pass) RequireSurvey() error { return p.Account.RequireSurvey(p.subscriber()) }

// SetPace says how soon the object needs to hear of a change.
func (p *Pass) SetPace(pace account.Pace) {
	if p.Account != nil {
		p.Account.SetPace(p.subscriber(), pace)
	}
}

// NewClaim returns a claim with a new token and no ID, under the present credentials.
func (p *Pass) NewClaim() infrav1.Claim {
	token := fmt.Sprintf("%016x%016x", p.Random.Uint64(), p.Random.Uint64())
	return infrav1.Claim{
		Holder: kinds.Holder(p.object), Token: token, Mark: string(kinds.Mark(p.object, token)),
		Server: p.identity.Server, User: p.identity.User, SecretName: p.source.Secret.Name, SecretKey: p.source.Key,
	}
}

// Record protects the present credentials, and then stores the object as change leaves it.
func (p *Pass) Record(ctx context.Context, change func()) error {
	return p.Credentials.Hold(ctx, p.source.Secret, func() error {
		change()
		return p.Save(ctx)
	})
}

// DriverClaim is the object's claim as a driver sees it.
func (p *Pass) DriverClaim() driver.Claim { return p.ForDriver(*p.Claim()) }

// ForDriver is a claim of this object, stored or not, as a driver sees it.
func (p *Pass) ForDriver(claim infrav1.Claim) driver.Claim {
	result := driver.Claim{ID: claim.ID, Holder: kinds.Holder(p.object), Mark: kinds.Mark(p.object, claim.Token)}
	if call := claim.CallInFlight; call != nil {
		result.InFlight = driver.InFlight{Name: call.Name, Since: call.Since.Time, Task: call.Task}
	}
	for _, address := range claim.Addresses {
		if prefix, err := netip.ParsePrefix(address.Address); err == nil {
			gateway, _ := netip.ParseAddr(address.Gateway)
			result.Addresses = append(result.Addresses, driver.Address{Slot: address.Slot, Prefix: prefix, Gateway: gateway})
		}
	}
	return result
}

// Server names the back end that the present credentials lead to.
func (p *Pass) Server() string { return p.identity.Server }

// Trust must pass before anything is concluded from a read. Credentials other than those that made
// the claim prove nothing, unless they recognized what is claimed; the claim is then rebound.
func (p *Pass) Trust(ctx context.Context, recognized bool) error {
	claim := p.Claim()
	bound := driver.Identity{Server: claim.Server, User: claim.User}
	same := bound.Same(p.identity)
	if !same && !recognized {
		return driver.Errorf(driver.Misconfigured,
			"%s was claimed on %s as %s, but the credentials now lead to %s as %s, where it does not bear this object's mark: restore the earlier credentials",
			claim.ID, bound.Server, bound.User, p.identity.Server, p.identity.User)
	}
	if bound == p.identity && claim.SecretName == p.source.Secret.Name && claim.SecretKey == p.source.Key {
		return nil
	}
	if claim.SecretName != p.source.Secret.Name && p.Limits.NoClaims != nil {
		return p.Limits.NoClaims
	}
	err := p.Record(ctx, func() {
		claim.Server, claim.User = p.identity.Server, p.identity.User
		claim.SecretName, claim.SecretKey = p.source.Secret.Name, p.source.Key
	})
	if err == nil && !same {
		p.Event(ctx, corev1.EventTypeNormal, "Rebound", "%s is now held on %s as %s", claim.ID, claim.Server, claim.User)
	}
	return err
}
