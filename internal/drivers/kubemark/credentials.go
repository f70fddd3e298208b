package kubemark

import (
	"cmp"
	"crypto/tls"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	authorizationv1client "k8s.io/client-go/kubernetes/typed/authorization/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
	"github.com/nodeyard/nodeyard/internal/tenantconfig"
)

// The keys of a backing cluster's Secret. Cluster API's own kubeconfig Secrets have the second.
const (
	kubeconfigKey      = "kubeconfig"
	otherKubeconfigKey = "value"
	namespaceKey       = "namespace"
)

// ManagementServer stands for the management cluster in claims. It has no address in it, because
// `clusterctl move` takes the instances along.
const ManagementServer = "management-cluster"

const requestTimeout = time.Minute

// management is the credentials of a machine that names none.
type management struct{ options Options }

func (management) Fingerprint() string { return ManagementServer }

func (m management) Open(environment driver.Environment) driver.Driver {
	d := &Driver{options: m.options, server: ManagementServer, runners: newRunners(environment.Lifetime)}
	d.connect(rest.CopyConfig(m.options.Management))
	return d
}

// backing is the credentials of a cluster that the user named.
type backing struct {
	options     Options
	config      *rest.Config
	tls         *tls.Config
	namespace   string
	fingerprint string
}

func (b backing) Fingerprint() string { return b.fingerprint }

func (b backing) Open(environment driver.Environment) driver.Driver {
	d := &Driver{options: b.options, server: b.config.Host, namespace: b.namespace, runners: newRunners(environment.Lifetime)}
	// The account's transport holds the rate limit.
	d.connect(&rest.Config{Host: b.config.Host, BearerToken: b.config.BearerToken, Transport: environment.Transport(b.tls), QPS: -1, UserAgent: "nodeyard"})
	return d
}

func (d *Driver) connect(config *rest.Config) {
	config.Timeout, config.WarningHandler = requestTimeout, rest.NoWarnings{}
	client, err := rest.HTTPClientFor(config)
	if err == nil {
		client.CheckRedirect, client.Transport = httpkit.NoRedirect, guardedTransport{d.server, client.Transport}
		d.core, err = corev1client.NewForConfigAndClient(config, client)
	}
	if err == nil {
		d.metadata, err = metadata.NewForConfigAndClient(config, client)
	}
	if err == nil {
		d.authorization, err = authorizationv1client.NewForConfigAndClient(config, client)
	}
	if err != nil {
		d.unusable = driver.Errorf(driver.Misconfigured, "cannot create a client for %s (%w): correct its kubeconfig", d.server, err)
	}
}

func (o Options) parseCredentials(secret driver.Secret) (driver.Credentials, error) {
	kubeconfig := cmp.Or(secret(kubeconfigKey), secret(otherKubeconfigKey))
	if strings.TrimSpace(kubeconfig) == "" {
		return nil, driver.Errorf(driver.Misconfigured, "%s is missing: put the backing cluster's kubeconfig there", kubeconfigKey)
	}
	namespace := cmp.Or(strings.TrimSpace(secret(namespaceKey)), "default")
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		return nil, driver.Errorf(driver.Misconfigured, "%s is not a valid namespace name: correct it", namespaceKey)
	}
	config, err := tenantconfig.Load([]byte(kubeconfig))
	if err != nil {
		return nil, driver.Errorf(driver.Misconfigured, "%s %w", kubeconfigKey, err)
	}
	trust, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, driver.Errorf(driver.Misconfigured, "%s has a certificate or key that cannot be used: correct it", kubeconfigKey)
	}
	return backing{options: o, config: config, tls: trust, namespace: namespace, fingerprint: driver.Fingerprint(kubeconfig, namespace)}, nil
}
