package doctor

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/claims/credentials"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/tools/managerenv"
)

// renewalTime is how long before its end a certificate gets a warning.
const renewalTime = 30 * 24 * time.Hour

// server is a back end under one set of credentials.
type server struct {
	backend managerenv.Backend
	origin  string
	// connection is nil if the credentials do not work, which has been reported.
	connection driver.Driver
	identity   driver.Identity
	// planned and running are for the preflight. names has those of the running machines, by their holders.
	planned, running []driver.Machine
	names            map[string]string
	// freed has, for each whole server that a change gives up, the machine that holds it.
	freed []infrav1.Machine
}

// serverFor returns nil if an object's credentials do not work, and reports why.
func (e *evaluation) serverFor(ctx context.Context, b managerenv.Backend, user, namespace string, ref *infrav1.CredentialsReference) *server {
	source := credentials.Source{Secret: client.ObjectKey{Namespace: namespace}}
	if ref != nil {
		source = credentials.Source{Secret: client.ObjectKey{Namespace: namespace, Name: ref.Name}, Key: ref.Key}
		if ref.Namespace != "" && ref.Namespace != namespace {
			e.Findings.Add(Fault, user, "credentialsRef names the namespace "+ref.Namespace+", but references across namespaces are not allowed", "copy the Secret, and remove credentialsRef.namespace")
			return nil
		}
	}
	found, err := b.Credentials(ctx, source)
	if errors.Is(err, managerenv.ErrNoSecret) {
		found, err = e.withoutSecret(b, user, found.Origin, source)
	}
	switch {
	case errors.Is(err, managerenv.ErrNoSecret), errors.Is(err, errRefused):
		return nil
	case err != nil:
		e.tell(Fault, found.Origin, err.Error())
		return nil
	}
	if namespace != "" {
		e.checkLimits(user, namespace, ref == nil, found)
	}
	key := b.Name + " " + found.Fingerprint()
	if e.servers[key] == nil {
		e.servers[key] = e.connect(ctx, b, found)
		e.serverOrder = append(e.serverOrder, e.servers[key])
	}
	if e.servers[key].connection == nil {
		return nil
	}
	return e.servers[key]
}

// checkLimits also speaks up for machines that run, since none of them could be replaced.
func (e *evaluation) checkLimits(user, namespace string, isDefault bool, found managerenv.Credentials) {
	switch inSecret := found.Origin != managerenv.FromEnvironment && found.Origin != managerenv.FromManagement; {
	case found.NoClaims != nil:
		e.tell(Fault, user, found.NoClaims.Error())
	case isDefault && inSecret && found.NoAdoption == nil:
		e.Findings.Add(Warning, found.Origin, "anyone who can write machines in the namespace "+namespace+" can adopt, and so destroy, any instance without a mark that these credentials can see",
			"once its machines are adopted, remove the namespace from the annotation "+infrav1.AdoptionNamespacesAnnotation)
	}
}

// checkDefaults tries those default credentials that exist, although nothing may use them yet.
func (e *evaluation) checkDefaults(ctx context.Context) {
	for _, b := range e.backends {
		secret := setKey{secretKind, client.ObjectKey{Namespace: b.Options.CredentialsNamespace, Name: credentials.DefaultSecretName(b.Name)}}
		if e.offline || (e.change != nil && !e.change.given[secret]) {
			continue
		}
		found, err := b.Credentials(ctx, credentials.Source{})
		if !errors.Is(err, managerenv.ErrNoSecret) && !apierrors.IsForbidden(err) && found.Origin != managerenv.FromEnvironment {
			e.serverFor(ctx, b, found.Origin, "", nil)
		}
	}
}

// withoutSecret lets the environment stand in for a Secret that is kept apart from the files.
func (e *evaluation) withoutSecret(b managerenv.Backend, user, origin string, source credentials.Source) (managerenv.Credentials, error) {
	problem, remedy := origin+" does not exist", "create it, or correct credentialsRef"
	if source.Secret.Name == "" {
		if b.MayHaveOwnCredentials() {
			e.Findings.Add(Unchecked, user, "its credentials can only be in the manager's environment, so it is not checked", "export the same variables for this command")
			return managerenv.Credentials{}, managerenv.ErrNoSecret
		}
		problem, remedy = "there is no credentialsRef, and no default in "+origin, "set credentialsRef, or create that Secret"
	}
	exported, err := b.Exported()
	switch isExported := !errors.Is(err, managerenv.ErrNoSecret); {
	case e.offline && isExported:
		e.Findings.Add(Note, user, origin+" is not in the files, so the credentials in the environment are used instead", "check that the management cluster has that Secret")
		return exported, err
	case e.files && isExported:
		e.Findings.Add(Warning, user, origin+" is neither in the files nor in the cluster, so the credentials in the environment are used instead", "create that Secret, since the machines wait for it")
		return exported, err
	case e.offline:
		problem = "there are no credentials for " + b.Name + ": " + origin + " is not in the files"
		remedy = "add a file with that Secret, or export its keys as variables"
	}
	e.Findings.Add(Fault, user, problem, remedy)
	return managerenv.Credentials{}, managerenv.ErrNoSecret
}

func (e *evaluation) connect(ctx context.Context, b managerenv.Backend, found managerenv.Credentials) *server {
	s, seen := &server{backend: b, origin: found.Origin, names: map[string]string{}}, &lines{}
	connection := b.Open(ctx, found, seen.watch)
	if found.Origin == managerenv.FromManagement {
		s.connection = connection
		return s
	}
	var err error
	if s.identity, err = connection.Identify(ctx); err == nil {
		_, err = connection.List(ctx, driver.Scope{All: true})
	}
	if err != nil {
		e.tell(Fault, s.origin, err.Error())
		return s
	}
	s.connection = connection
	e.pass(s.origin, "%s accepts %s, %s", s.identity.Server, cmp.Or(s.identity.User, "the credentials"), e.judgeTLS(s, seen))
	return s
}

// judgeTLS says how a working connection is protected.
func (e *evaluation) judgeTLS(s *server, seen *lines) string {
	seen.mu.Lock()
	defer seen.mu.Unlock()
	switch {
	case seen.plain:
		e.Findings.Add(Warning, s.origin, s.identity.Server+" is reached without TLS, so anyone on the network can read the credentials and the clusters' keys", "turn on TLS on that server, and use its https:// URL")
		return "without TLS"
	case seen.unverified:
		e.Findings.Add(Warning, s.origin, "the certificate of "+s.identity.Server+" is not checked, so anyone on the way can pose as that server", "put its CA in the credentials, and remove the key that turns the check off")
		return "with TLS unchecked"
	case !seen.expires.IsZero() && time.Until(seen.expires) < renewalTime:
		e.Findings.Add(Warning, s.origin, fmt.Sprintf("the certificate of %s expires on %s", s.identity.Server, seen.expires.UTC().Format(time.DateOnly)), "renew it")
	}
	return "and its certificate is trusted"
}

func (e *evaluation) preflight(ctx context.Context, s *server) {
	preflighter, able := s.connection.(driver.Preflighter)
	if !able {
		return
	}
	found := preflighter.Preflight(ctx, s.planned, s.running)
	for _, holder := range slices.Sorted(maps.Keys(found.Risks)) {
		e.tell(Warning, s.names[holder], found.Risks[holder])
	}
	for _, concern := range found.Problems {
		level := Warning
		if driver.Is(concern, driver.Misconfigured) {
			level = Fault
		}
		e.tell(level, s.origin, concern.Error())
	}
}

// lines is what was seen of the ways to a server.
type lines struct {
	mu                sync.Mutex
	plain, unverified bool
	expires           time.Time
}

func (l *lines) watch(config *tls.Config, next http.RoundTripper) http.RoundTripper {
	return readOnly{l, config != nil && config.InsecureSkipVerify, next}
}

// readOnly is why no mistake in a driver can have this command change anything.
type readOnly struct {
	seen       *lines
	unverified bool
	next       http.RoundTripper
}

func (t readOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	// Kubernetes stores nothing of that question.
	if request.Method != http.MethodGet && !strings.HasSuffix(request.URL.Path, "/selfsubjectaccessreviews") {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, driver.Errorf(driver.Transient, "%s %s was not sent, since this check only reads", request.Method, request.URL.Path)
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	t.seen.mu.Lock()
	defer t.seen.mu.Unlock()
	t.seen.plain, t.seen.unverified = t.seen.plain || request.URL.Scheme != "https", t.unverified
	if response.TLS != nil && len(response.TLS.PeerCertificates) > 0 {
		t.seen.expires = response.TLS.PeerCertificates[0].NotAfter
	}
	return response, nil
}
