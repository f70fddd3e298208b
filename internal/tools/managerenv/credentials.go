package managerenv

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/claims/credentials"
	"github.com/nodeyard/nodeyard/internal/claims/protection"
	"github.com/nodeyard/nodeyard/internal/driver"
)

// The origins of credentials that are in no Secret.
const (
	FromEnvironment = "the environment"
	FromManagement  = "the management cluster"
)

// ErrNoSecret means that the Secret does not exist, and nothing takes its place.
var ErrNoSecret = errors.New("it does not exist")

// Credentials are a set, and where it comes from.
type Credentials struct {
	driver.Credentials
	// Origin is also known beside an error.
	Origin string
	// Limits are those for the source's namespace. Those in the manager's environment are not known.
	credentials.Limits
}

// Credentials reads those of a source. For the default ones, the command's environment stands in for the manager's.
func (b Backend) Credentials(ctx context.Context, source credentials.Source) (Credentials, error) {
	isDefault, namespace := source.Secret.Name == "", source.Secret.Namespace
	if isDefault && b.Builtin != nil {
		return Credentials{Credentials: b.Builtin, Origin: FromManagement}, nil
	}
	if isDefault {
		source.Secret = client.ObjectKey{Namespace: b.Options.CredentialsNamespace, Name: credentials.DefaultSecretName(b.Name)}
	}
	found := Credentials{Origin: "Secret " + source.Secret.String()}
	secret, err := (&protection.Protector{Live: b.owner.Reader, User: b.Name}).Read(ctx, source.Secret)
	switch {
	case apierrors.IsNotFound(err) && isDefault:
		if exported, err := b.Exported(); !errors.Is(err, ErrNoSecret) {
			return exported, err
		}
		return found, ErrNoSecret
	case apierrors.IsNotFound(err):
		return found, ErrNoSecret
	case err != nil:
		return found, fmt.Errorf("it cannot be read (%w): ask for permission to read it", err)
	}
	if found.Limits = credentials.LimitsOf(source.Secret, secret); isDefault {
		found.Limits = credentials.GrantOf(secret).Limits(namespace)
	}
	found.Credentials, err = credentials.Parse(b.Backend, secret.Data, source.Key)
	return found, err
}

// Exported reads the credentials in the environment. The error is ErrNoSecret if it has no part of any.
func (b Backend) Exported() (Credentials, error) {
	var anything bool
	parsed, err := b.ParseCredentials(func(key string) string {
		value := b.owner.Environment(key)
		// Cluster templates take a certificate in this form.
		if decoded, err := base64.StdEncoding.DecodeString(b.owner.Environment(key + "_BASE64")); value == "" && err == nil {
			value = string(decoded)
		}
		anything = anything || value != ""
		return value
	})
	if !anything {
		err = ErrNoSecret
	}
	return Credentials{Credentials: parsed, Origin: FromEnvironment}, err
}

// MayHaveOwnCredentials reports whether the manager's environment may hold default credentials, which a command cannot read.
func (b Backend) MayHaveOwnCredentials() bool {
	return slices.ContainsFunc(b.owner.Deployments, func(d Deployment) bool { return d.Runs(b.Name) && d.ownEnvironment })
}
