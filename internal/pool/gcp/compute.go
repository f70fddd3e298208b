package gcp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"path"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"golang.org/x/oauth2/jwt"
	"google.golang.org/api/compute/v1"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
)

const (
	accountKey    = "osServiceAccount.json"
	vendorCompute = "https://compute.googleapis.com"
)

func ask(ctx context.Context, access pool.Access, question pool.Question) (*poolv1.CloudAnswer, error) {
	return access.Ask(ctx, "GCP", refused, func(web *pool.Web) (*poolv1.CloudAnswer, error) {
		service, err := connect(ctx, access, web)
		if err != nil {
			return nil, err
		}
		names, err := zones(ctx, service, question)
		return &poolv1.CloudAnswer{Zones: names}, err
	})
}

func zones(ctx context.Context, service *compute.Service, question pool.Question) ([]string, error) {
	var names []string
	err := service.Zones.List(question.Project).Filter("(region eq '.*/"+question.Region+"') (status eq UP)").Pages(ctx, func(page *compute.ZoneList) error {
		// An empty list has no items, so only its kind tells it from any other JSON.
		if page == nil || page.Kind != "compute#zoneList" {
			return pool.ErrUnusable
		}
		for _, zone := range page.Items {
			// The region is a URL, and europe-west1 is not europe-west10.
			if zone != nil && path.Base(zone.Region) == question.Region && zone.Status == "UP" {
				names = append(names, zone.Name)
			}
		}
		return nil
	})
	return pool.SortedZones(names), err
}

// connect gives the SDK a client that is already signed in, so that it looks for no credentials itself.
func connect(ctx context.Context, access pool.Access, web *pool.Web) (*compute.Service, error) {
	endpoint := strings.TrimRight(cmp.Or(access.Value(pool.EndpointKey), vendorCompute), "/")
	if err := pool.CheckEndpoint(pool.EndpointKey, endpoint); err != nil {
		return nil, err
	}
	ctx = context.WithValue(ctx, oauth2.HTTPClient, web.Client)
	token, err := signIn(ctx, access)
	if err != nil {
		return nil, err
	}
	if token.AccessToken == "" {
		return nil, pool.ErrUnusable
	}
	signedIn := *web.Client
	signedIn.Transport = &oauth2.Transport{Source: oauth2.StaticTokenSource(token), Base: web}
	return compute.NewService(ctx, option.WithHTTPClient(&signedIn), option.WithEndpoint(strings.TrimSuffix(endpoint, "/compute/v1")+"/compute/v1/"))
}

// keyFile is as much of a service account's key as signing in needs.
type keyFile struct {
	Type         string `json:"type"`
	ClientEmail  string `json:"client_email"`
	PrivateKey   string `json:"private_key"`
	PrivateKeyID string `json:"private_key_id"`
	TokenURI     string `json:"token_uri"`
}

func signInAsManager(ctx context.Context) (token *oauth2.Token, err error) {
	const remedy = "give it one, or name a credentials Secret"
	tokens, err := google.DefaultTokenSource(ctx, compute.ComputeReadonlyScope)
	if err == nil {
		token, err = tokens.Token()
	}
	if problem := refusedSignIn(err, "the manager has no GCP identity that works, so "+remedy); problem != nil {
		return nil, problem
	}
	if err != nil {
		return nil, pool.BadCredentials("the manager has no GCP identity of its own: %s", remedy)
	}
	return token, nil
}

func signIn(ctx context.Context, access pool.Access) (*oauth2.Token, error) {
	if access.Ambient {
		return signInAsManager(ctx)
	}
	var key keyFile
	text := bytes.TrimPrefix(access.Secret[accountKey], []byte("\ufeff"))
	switch {
	case len(text) == 0:
		return nil, pool.BadCredentials("%s is missing: put a service account's key file there", accountKey)
	case json.Unmarshal(text, &key) != nil:
		return nil, pool.BadCredentials("%s is not a JSON key file: download it again", accountKey)
	case key.Type != "service_account":
		return nil, pool.BadCredentials("%s is not allowed, because its type is not service_account, and other types can run a program, read a file or query a metadata address: use a service account's key", accountKey)
	}
	if !isRSAKey(key.PrivateKey) || key.ClientEmail == "" {
		return nil, pool.BadCredentials("%s lacks client_email, or a private_key that is an RSA key in PEM form: download it again", accountKey)
	}
	config := jwt.Config{
		Email: key.ClientEmail, PrivateKey: []byte(key.PrivateKey), PrivateKeyID: key.PrivateKeyID,
		TokenURL: cmp.Or(key.TokenURI, google.JWTTokenURL), Scopes: []string{compute.ComputeReadonlyScope},
	}
	if err := pool.CheckEndpoint("token_uri", config.TokenURL); err != nil {
		return nil, err
	}
	return config.TokenSource(ctx).Token()
}

// isRSAKey takes what the library does, whose error cannot be told from that of a bad reply.
func isRSAKey(text string) bool {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return false
	}
	if key, err := x509.ParsePKCS8PrivateKey(block.Bytes); err == nil {
		_, isRSA := key.(*rsa.PrivateKey)
		return isRSA
	}
	_, err := x509.ParsePKCS1PrivateKey(block.Bytes)
	return err == nil
}

func refusedSignIn(err error, remedy string) *pool.Problem {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return nil
	}
	var body struct{ Error string }
	_ = json.Unmarshal(refusal.Body, &body) // The status says enough without it.
	return pool.Refused("GCP's sign-in", refusal.Response.StatusCode, body.Error, remedy)
}

func refused(err error) *pool.Problem {
	if refusal, ok := errors.AsType[*googleapi.Error](err); ok {
		var code string
		if len(refusal.Errors) > 0 {
			code = refusal.Errors[0].Reason
		}
		return pool.Refused("GCP", refusal.Code, code, "check that the account has compute.zones.list in the cluster's project")
	}
	return refusedSignIn(err, "check that the key in "+accountKey+" is still valid")
}
