package simulated

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/google/renameio/v2"
	"k8s.io/client-go/util/keyutil"

	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim/cloud"
)

// Clouds are those that remote machine pools ask. They only answer questions, and have no machines.
var Clouds = []Cloud{
	{
		Name: "aws", Title: "AWS",
		secretKeys: []secretKey{{"aws_access_key_id", "ACCESS_KEY_ID"}, {"aws_secret_access_key", "SECRET_ACCESS_KEY"}},
		Start:      func(string) (CloudSimulator, error) { return cloud.NewAWS(), nil },
	},
	{
		Name: "azure", Title: "Azure",
		secretKeys: []secretKey{{"osServicePrincipal.json", "SERVICE_PRINCIPAL_BASE64"}},
		Start:      func(string) (CloudSimulator, error) { return cloud.NewAzure(), nil },
	},
	{
		Name: "gcp", Title: "GCP",
		secretKeys: []secretKey{{"osServiceAccount.json", "SERVICE_ACCOUNT_BASE64"}},
		Start:      startGCP,
	},
}

// Cloud says how to start one simulated cloud.
type Cloud struct {
	Name, Title string
	// Start keeps a private key in keyFile, if the cloud needs one. With no file the key is a new one.
	Start func(keyFile string) (CloudSimulator, error)

	secretKeys []secretKey
}

// secretKey names the variable for one key of a credentials Secret.
type secretKey struct{ key, variable string }

// CloudSimulator is a running cloud.
type CloudSimulator interface {
	API
	SecretData(baseURL string, caPEM []byte) map[string]string
}

// CloudPort is where a sandbox serves each cloud, under its ServerName.
const CloudPort = 443

// ServerName is the cloud's in a sandbox.
func (c Cloud) ServerName() string { return c.Name + ".sandbox.invalid" }

// TLSConfig has a CA issue the server's certificate, for its name and any further hosts.
func (c Cloud) TLSConfig(ca pki.Pair, hosts ...string) (*tls.Config, error) {
	return serverTLS(ca, c.Name, append(hosts, c.ServerName()))
}

// Exports returns a cloud's credentials for a shell, the CA last. Their prefix keeps them from
// replacing the user's own, such as AWS_ACCESS_KEY_ID.
func (c Cloud) Exports(running CloudSimulator, a Access) []Variable {
	var variables []Variable
	export := func(name, value string) {
		// clusterctl cannot indent a value of several lines, nor quote JSON.
		if strings.HasSuffix(name, "_BASE64") {
			value = base64.StdEncoding.EncodeToString([]byte(value))
		}
		variables = append(variables, Variable{"POOL_" + strings.ToUpper(c.Name) + "_" + name, value})
	}
	data := running.SecretData(a.URLs[0], a.CA)
	for _, k := range c.secretKeys {
		export(k.variable, data[k.key])
	}
	export("ENDPOINT_URL", a.URLs[0])
	export("CA_BASE64", string(a.CA))
	return variables
}

func startGCP(keyFile string) (CloudSimulator, error) {
	if keyFile == "" {
		return cloud.NewGCP(), nil
	}
	stored, err := os.ReadFile(keyFile)
	if errors.Is(err, fs.ErrNotExist) {
		if stored, err = newRSAKey(); err == nil {
			err = renameio.WriteFile(keyFile, stored, 0o600)
		}
	}
	if err != nil {
		return nil, err
	}
	parsed, _ := keyutil.ParsePrivateKeyPEM(stored) // Its error would say no more than ours.
	key, ok := parsed.(*rsa.PrivateKey)
	if !ok {
		return nil, fmt.Errorf("%s holds no RSA key: restore it, or delete it and create the Secrets with GCP's credentials again", keyFile)
	}
	return cloud.NewGCPWithKey(key), nil
}

func newRSAKey() ([]byte, error) {
	const bits = 2048
	key, err := rsa.GenerateKey(rand.Reader, bits)
	if err != nil {
		return nil, err
	}
	return keyutil.MarshalPrivateKeyToPEM(key)
}
