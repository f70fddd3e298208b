package clouds_test

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/pool/aws"
	"github.com/nodeyard/nodeyard/internal/pool/azure"
	"github.com/nodeyard/nodeyard/internal/pool/gcp"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim/cloud"
)

const (
	azureKey = "osServicePrincipal.json"
	gcpKey   = "osServiceAccount.json"

	invalid     = poolv1.CredentialsInvalidReason
	unreachable = poolv1.CloudUnreachableReason
	unsupported = poolv1.UnsupportedConfigurationReason
)

type simulator interface {
	http.Handler
	Calls() int
	SetDown(bool)
	Violations() []string
	SecretData(baseURL string, caPEM []byte) map[string]string
}

// account is a cloud, a Secret for it and a question, which a test changes before it asks.
type account struct {
	*testing.T
	*network
	cloud    pool.Cloud
	sim      simulator
	server   *httptest.Server
	secret   map[string]string
	question pool.Question
	// usual answers the question that the account starts with.
	usual poolv1.CloudAnswer
	// hidden is what no message may hold.
	hidden []string
	// ambient, if set, is used instead of the Secret.
	ambient *pool.Access

	mu sync.Mutex
	// front sees each request before the simulator, and reports whether it has answered.
	front func(w http.ResponseWriter, r *http.Request, text string) bool
}

var accounts = map[string]func(*testing.T) *account{
	"AWS":   func(t *testing.T) *account { t.Helper(); a, _ := onAWS(t); return a },
	"Azure": func(t *testing.T) *account { t.Helper(); a, _ := onAzure(t); return a },
	"GCP":   func(t *testing.T) *account { t.Helper(); a, _ := onGCP(t); return a },
}

func onAWS(t *testing.T) (*account, *cloud.AWS) {
	t.Helper()
	sim := cloud.NewAWS()
	a := serve(t, aws.Cloud, sim)
	a.question, a.usual.Zones = pool.Question{Region: cloud.AWSRegion}, []string{"us-east-1a", "us-east-1b", "us-east-1c"}
	a.hidden = []string{a.secret["aws_access_key_id"], a.secret["aws_secret_access_key"], cloud.AWSExternalID}
	return a, sim
}

func onAzure(t *testing.T) (*account, *cloud.Azure) {
	t.Helper()
	sim := cloud.NewAzure()
	a := serve(t, azure.Cloud, sim)
	a.question = pool.Question{Region: cloud.AzureRegion, InstanceType: "Standard_D4s_v3"}
	a.usual = poolv1.CloudAnswer{
		Zones: []string{"1", "2", "3"}, SubscriptionID: a.field(azureKey, "subscriptionId"), AcceleratedNetworking: true, HyperVGenerations: []string{"V1", "V2"},
	}
	a.hidden = []string{a.field(azureKey, "clientSecret")}
	return a, sim
}

var rsaKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

func onGCP(t *testing.T) (*account, *cloud.GCP) {
	t.Helper()
	key, err := rsaKey()
	must(t, err)
	sim := cloud.NewGCPWithKey(key)
	a := serve(t, gcp.Cloud, sim)
	a.question = pool.Question{Region: cloud.GCPRegion, Project: cloud.GCPProject}
	a.usual.Zones = []string{"europe-west1-b", "europe-west1-c", "europe-west1-d"}
	// The last is how every signed assertion starts.
	a.hidden = []string{"PRIVATE KEY", strings.Split(a.field(gcpKey, "private_key"), "\n")[2], "eyJ"}
	return a, sim
}

func serve(t *testing.T, c pool.Cloud, sim simulator) *account {
	t.Helper()
	a := &account{T: t, network: newNetwork(t), cloud: c, sim: sim}
	a.server = httptest.NewUnstartedServer(a)
	a.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	a.server.StartTLS()
	a.allow(a.server.Listener.Addr())
	a.pointAt(a.server.URL)
	t.Cleanup(func() {
		a.server.CloseClientConnections()
		a.server.Close()
		for _, violation := range sim.Violations() {
			t.Error(violation)
		}
	})
	return a
}

func (a *account) pointAt(url string) {
	a.secret = a.sim.SecretData(url, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.server.Certificate().Raw}))
}

func (a *account) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // The simulator refuses a part of one.
	r.Body = io.NopCloser(strings.NewReader(string(body)))
	a.mu.Lock()
	front := a.front
	a.mu.Unlock()
	if front == nil || !front(w, r, r.URL.String()+" "+string(body)) {
		a.sim.ServeHTTP(w, r)
	}
}

// intercept gives a handler the requests that have a word in their URL or body.
func (a *account) intercept(word string, handler http.HandlerFunc) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.front = func(w http.ResponseWriter, r *http.Request, text string) bool {
		if strings.Contains(text, word) {
			handler(w, r)
			return true
		}
		return false
	}
}

func replyWith(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func (a *account) fields(key string) map[string]any {
	a.Helper()
	var fields map[string]any
	must(a.T, json.Unmarshal([]byte(a.secret[key]), &fields))
	return fields
}

// field reads from a JSON object in the Secret.
func (a *account) field(key, name string) string { return a.fields(key)[name].(string) }

// setField changes a JSON object in the Secret. Nil removes the field.
func (a *account) setField(key, name string, value any) {
	a.Helper()
	fields := a.fields(key)
	if fields[name] = value; value == nil {
		delete(fields, name)
	}
	text, err := json.Marshal(fields)
	must(a.T, err)
	a.secret[key] = string(text)
}

func (a *account) access() pool.Access {
	access := pool.Access{Secret: map[string][]byte{}}
	for key, value := range a.secret {
		access.Secret[key] = []byte(value)
	}
	if a.ambient != nil {
		access = *a.ambient
	}
	access.Transport = a.transport
	return access
}

// ask also checks that the call ends with its context, and closes its connections.
func (a *account) ask(ctx context.Context) (answer *poolv1.CloudAnswer, err error) {
	a.Helper()
	access, done := a.access(), make(chan struct{})
	go func() {
		defer close(done)
		answer, err = a.cloud.Ask(ctx, access, a.question)
	}()
	select {
	case <-done:
	case <-time.After(patience):
		a.Fatal("the question hangs")
	}
	eventually(a.T, "every connection to be closed", func() bool { return a.open.Load() == 0 })
	return answer, err
}

func (a *account) wantAnswer(want poolv1.CloudAnswer) {
	a.Helper()
	got, err := a.ask(a.Context())
	must(a.T, err)
	if !reflect.DeepEqual(*got, want) {
		a.Errorf("the answer is %#v, want %#v", *got, want)
	}
}

// wantProblem asks twice, since a message that changes would rewrite a condition for ever.
func (a *account) wantProblem(reason string, says ...string) string {
	a.Helper()
	first, second := a.problem(a.Context(), reason, says...), a.problem(a.Context(), reason, says...)
	if first != second {
		a.Errorf("the message was %q, and then %q", first, second)
	}
	return first
}

// wantRefused is for a Secret with which nothing may be sent.
func (a *account) wantRefused(says ...string) {
	a.Helper()
	a.wantProblem(invalid, says...)
	if dials := a.dials.Load(); dials > 0 {
		a.Errorf("%d connections were made", dials)
	}
}

// fleeting matches a port, a request's ID, a date, a time, or a second line.
var fleeting = regexp.MustCompile(`:\d{4,5}\b|[0-9a-f]{8}-[0-9a-f]{4}-|\d{4}-\d\d-\d\d|\d\d:\d\d|\n`)

func (a *account) problem(ctx context.Context, reason string, says ...string) string {
	a.Helper()
	answer, err := a.ask(ctx)
	problem, ok := errors.AsType[*pool.Problem](err)
	if !ok || answer != nil {
		a.Fatalf("got %+v and the error %#v, want only a Problem", answer, err)
	}
	if problem.Reason != reason {
		a.Errorf("the reason of %q is %s, want %s", err, problem.Reason, reason)
	}
	for _, words := range says {
		if !strings.Contains(err.Error(), words) {
			a.Errorf("%q does not say %q", err, words)
		}
	}
	for _, secret := range a.hidden {
		if strings.Contains(err.Error(), secret) {
			a.Errorf("%q shows %q", err, secret)
		}
	}
	if found := fleeting.FindString(err.Error()); found != "" {
		a.Errorf("%q has %q in it", err, found)
	}
	return err.Error()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// each runs the cases of a table side by side.
func each[Case any](t *testing.T, cases map[string]Case, run func(*testing.T, Case)) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t, c)
		})
	}
}
