package credentials

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// These take the place of the default Secret's annotations, for credentials in the manager's environment.
const (
	allowedVariable  = "NODEYARD_ALLOWED_NAMESPACES"
	adoptionVariable = "NODEYARD_ADOPTION_NAMESPACES"
)

// AllNamespaces stands for them in a list.
const AllNamespaces = "*"

// Limits say what credentials must not be used for. Each is nil if there is no such limit.
type Limits struct {
	// NoClaims is why they serve only the claims that were made with them before.
	NoClaims error
	// NoAdoption is why they adopt nothing.
	NoAdoption error
	// Unlisted is true if they are the manager's, and the namespace has not been trusted with them.
	Unlisted bool
}

// Grant says whom the manager's default credentials serve. The zero value is that of a namespace's own Secret.
type Grant struct{ claims, adoption *namespaceList }

type namespaceList struct {
	names []string
	// place says, for messages, where the list is written.
	place string
}

// Namespaces reads a list of them.
func Namespaces(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// GrantOf reads the annotations of the default Secret.
func GrantOf(secret client.Object) Grant {
	list := func(key string) *namespaceList {
		return &namespaceList{Namespaces(secret.GetAnnotations()[key]), fmt.Sprintf("the annotation %s of Secret %s", key, client.ObjectKeyFromObject(secret))}
	}
	return Grant{list(infrav1.AllowedNamespacesAnnotation), list(infrav1.AdoptionNamespacesAnnotation)}
}

func grantIn(environment driver.Secret) Grant {
	list := func(name string) *namespaceList {
		return &namespaceList{Namespaces(environment(name)), "the manager's variable " + name}
	}
	return Grant{list(allowedVariable), list(adoptionVariable)}
}

// Limits are those for the objects of a namespace.
func (g Grant) Limits(namespace string) Limits {
	noClaims := g.claims.require(namespace, "the manager's default credentials may not be used in the namespace")
	return Limits{noClaims, cmp.Or(noClaims, g.adoption.require(namespace, "the manager's default credentials may not adopt instances in the namespace")), noClaims != nil}
}

func (l *namespaceList) require(namespace, refusal string) error {
	if l == nil || slices.Contains(l.names, AllNamespaces) || slices.Contains(l.names, namespace) {
		return nil
	}
	return driver.Errorf(driver.Misconfigured, "%s %s: set credentialsRef to a Secret in that namespace, or ask an admin to add the namespace to %s", refusal, namespace, l.place)
}

// LimitsOf returns those of a named Secret, given what was found under its name: itself, or its copy.
func LimitsOf(secret client.ObjectKey, found client.Object) Limits {
	var err error
	switch {
	case found.GetName() != secret.Name:
		err = driver.Errorf(driver.Misconfigured,
			"Secret %s was deleted, and Nodeyard uses its copy %s only for existing claims: create the Secret again, or point credentialsRef at another Secret", secret, found.GetName())
	case found.GetDeletionTimestamp() != nil:
		err = errGoing(secret)
	}
	return Limits{NoClaims: err, NoAdoption: err}
}

func errGoing(secret client.ObjectKey) error {
	return driver.Errorf(driver.Misconfigured, "Secret %s is being deleted, so Nodeyard claims nothing new with it: create the Secret again, or point credentialsRef at another Secret", secret)
}
