package gcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"path"
	"slices"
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
	web, err := access.Web("GCP")
	if err != nil {
		return nil, err
	}
	service, err := connect(ctx, access, web)
	if err != nil {
		return nil, err
	}
	answer := &poolv1.CloudAnswer{}
	err = service.Zones.List(question.Project).Filter("(region eq '.*/"+question.Region+"') (status eq UP)").Pages(ctx, func(page *compute.ZoneList) error {
		for _, zone := range page.Items {
			// The region is a URL, and europe-west1 is not europe-west10.
			if zone != nil && path.Base(zone.Region) == question.Region && zone.Status == "UP" {
				answer.Zones = append(answer.Zones, zone.Name)
			}
		}
		return nil
	})
	if err != nil {
		return nil, web.Explain(err, refused)
	}
	slices.Sort(answer.Zones)
	return answer, nil
}

// connect gives the SDK a client that is already signed in, so that it looks for no credentials itself.
func connect(ctx context.Context, access pool.Access, web *pool.Web) (*compute.Service, error) {
	endpoint := strings.TrimRight(cmp.Or(access.Value(pool.EndpointKey), vendorCompute), "/")
	if err := pool.CheckEndpoint(pool.EndpointKey, endpoint); err != nil {
		return nil, err
	}
	ctx = context.WithValue(ctx, oauth2.HTTPClient, web.Client)
	tokens, err := tokenSource(ctx, access)
	if err != nil {
		return nil, err
	}
	signedIn := *web.Client
	signedIn.Transport = &oauth2.Transport{Source: tokens, Base: web}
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

func tokenSource(ctx context.Context, access pool.Access) (oauth2.TokenSource, error) {
	if access.Ambient {
		tokens, err := google.DefaultTokenSource(ctx, compute.ComputeReadonlyScope)
		if err != nil {
			return nil, pool.BadCredentials("the manager has no GCP identity of its own: give it one, or name a credentials Secret")
		}
		return tokens, nil
	}
	var key keyFile
	text := bytes.TrimPrefix(access.Secret[accountKey], []byte("\ufeff"))
	switch {
	case len(text) == 0:
		return nil, pool.BadCredentials("%s is missing: put a service account's key file there", accountKey)
	case json.Unmarshal(text, &key) != nil:
		return nil, pool.BadCredentials("%s is no key file in JSON: download it again", accountKey)
	case key.Type != "service_account":
		return nil, pool.BadCredentials("%s is refused, since its type is not service_account, and other types can run a program, read a file or ask a metadata address: use a service account's key", accountKey)
	}
	if block, _ := pem.Decode([]byte(key.PrivateKey)); block == nil || key.ClientEmail == "" {
		return nil, pool.BadCredentials("%s lacks client_email, or a private_key in PEM form: download it again", accountKey)
	}
	config := jwt.Config{
		Email: key.ClientEmail, PrivateKey: []byte(key.PrivateKey), PrivateKeyID: key.PrivateKeyID,
		TokenURL: cmp.Or(key.TokenURI, google.JWTTokenURL), Scopes: []string{compute.ComputeReadonlyScope},
	}
	return config.TokenSource(ctx), pool.CheckEndpoint("token_uri", config.TokenURL)
}

func refused(err error) *pool.Problem {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		var body struct{ Error string }
		_ = json.Unmarshal(refusal.Body, &body) // The status says enough without it.
		return pool.Refused("GCP's sign-in", refusal.Response.StatusCode, body.Error, "check that the key in "+accountKey+" is still valid")
	}
	if refusal, ok := errors.AsType[*googleapi.Error](err); ok {
		var code string
		if len(refusal.Errors) > 0 {
			code = refusal.Errors[0].Reason
		}
		return pool.Refused("GCP", refusal.Code, code, "check that the account has compute.zones.list in the cluster's project")
	}
	return nil
}
