//nolint:thelper // What each is given is the body of a test.
package clouds_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim/cloud"
)

// call is one of the requests that a question takes, known by a word in it.
type call struct{ cloud, word string }

var calls = map[string]call{
	"AWS role":          {"AWS", "AssumeRole"},
	"AWS zones":         {"AWS", "DescribeAvailabilityZones"},
	"AWS subnets":       {"AWS", "DescribeSubnets"},
	"AWS tables":        {"AWS", "DescribeRouteTables"},
	"AWS second page":   {"AWS", "NextToken"},
	"Azure discovery":   {"Azure", "openid-configuration"},
	"Azure token":       {"Azure", "v2.0/token"},
	"Azure sizes":       {"Azure", "/skus"},
	"Azure second page": {"Azure", "skiptoken"},
	"GCP token":         {"GCP", "/token"},
	"GCP zones":         {"GCP", "/zones"},
	"GCP second page":   {"GCP", "pageToken"},
}

func (c call) account(t *testing.T) *account {
	t.Helper()
	a := accounts[c.cloud](t)
	if c.cloud == "AWS" {
		a.assumeRole()
		if c.word != "DescribeAvailabilityZones" {
			a.question = allSubnets
		}
	}
	return a
}

// raw writes past net/http, and hangs up.
func raw(text func() string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			fmt.Fprint(conn, text())
			conn.Close()
		}
	}
}

// echo refuses with the request's credentials and a new ID wherever a cloud has a code or a text.
func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	text := strings.ReplaceAll(rand.Text()+" "+r.Header.Get("Authorization")+" "+string(body), "&", " ")
	format := `{"error": {"code": %[1]q, "message": %[1]q}}`
	switch {
	case r.Header.Get("X-Amz-Date") != "":
		format = `<Response><Error><Code>%[1]s</Code></Error><Errors><Error><Code>%[1]s</Code><Message>%[1]s</Message></Error></Errors></Response>`
	case strings.HasSuffix(r.URL.Path, "/token"):
		format = `{"error": %[1]q, "error_description": %[1]q}`
	case strings.HasSuffix(r.URL.Path, "/zones"):
		format = `{"error": {"code": 403, "errors": [{"reason": %[1]q, "message": %[1]q}]}}`
	}
	replyWith(http.StatusForbidden, fmt.Sprintf(format, text))(w, r)
}

// A bad later page must not pass for the end of a list, and no reply for an empty one.
func TestBadReplyToAnyCall(t *testing.T) {
	t.Parallel()
	type fault struct {
		reply                 http.HandlerFunc
		reason, cause, remedy string
	}
	garbage := func(body string) fault {
		return fault{replyWith(http.StatusOK, body), unreachable, "no usable answer", "check"}
	}
	faults := map[string]fault{
		"empty":        garbage(""),
		"text":         garbage("\x00\xff hello"),
		"web page":     garbage("<html><body>Welcome</body></html>"),
		"null":         garbage("null"),
		"empty object": garbage("{}"),
		"list":         garbage("[1]"),
		"wrong types":  garbage(`{"value": 1, "items": 1, "access_token": {}, "expires_in": [], "token_endpoint": 1}`),
		"nulls":        garbage(`{"value": null, "items": null, "access_token": null, "expires_in": null, "token_endpoint": null}`),
		"cut short":    {raw(func() string { return "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{" }), unreachable, "it closed the connection", "check"},
		"not HTTP":     {raw(func() string { return rand.Text() + "\r\n\r\n" }), unreachable, "malformed HTTP", "check that the manager can reach it"},
		"hang-up":      {raw(func() string { return "" }), unreachable, "it closed the connection", "check that the manager can reach it"},
		"bad gateway":  {replyWith(http.StatusBadGateway, "<html>"), unreachable, "502 Bad Gateway", "keeps trying"},
		"throttled":    {replyWith(http.StatusTooManyRequests, ""), unreachable, "429 Too Many Requests", "keeps trying"},
		"bare refusal": {replyWith(http.StatusUnauthorized, "null"), invalid, "401 Unauthorized", "check"},
		"no status":    {replyWith(http.StatusServiceUnavailable, `{"error": {"errors": [null]}}`), unreachable, "503 Service Unavailable", "keeps trying"},
		"echo":         {echo, invalid, "403 Forbidden", "check"},
		// If it were followed, the simulator would note a violation.
		"redirect": {http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect).ServeHTTP, invalid, "307 Temporary Redirect", "redirects are not followed"},
	}
	each(t, calls, func(t *testing.T, c call) {
		each(t, faults, func(t *testing.T, f fault) {
			a := c.account(t)
			a.intercept(c.word, f.reply)
			message := a.wantProblem(f.reason, c.cloud, f.cause, f.remedy)
			// Microsoft's library has the only panic that is known.
			if strings.Contains(message, "reading it failed") && !strings.HasSuffix(t.Name(), "/Azure_token/null") {
				t.Error("the reply caused a panic")
			}
		})
	})
}

// It runs alone, so that every goroutine of a client is its own.
func TestHangingCallEndsWithItsContext(t *testing.T) {
	for name, c := range calls {
		for _, started := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, reply started %t", name, started), func(t *testing.T) {
				a := c.account(t)
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				a.intercept(c.word, func(w http.ResponseWriter, r *http.Request) {
					if started {
						_ = http.NewResponseController(w).Flush()
					}
					cancel()
					<-r.Context().Done()
				})
				a.problem(ctx, unreachable, "cannot ask "+c.cloud+" (no answer in time): check that the manager can reach it")
			})
		}
	}
	eventually(t, "the clients' goroutines to end", func() bool {
		stacks := make([]byte, 1<<22)
		text := string(stacks[:runtime.Stack(stacks, true)])
		return !slices.ContainsFunc([]string{"nodeyard/internal/pool", "http.(*persistConn)", "aws-sdk-go", "azure-sdk", "oauth2"}, func(frame string) bool { return strings.Contains(text, frame) })
	})
}

func TestCloudThatCannotBeReached(t *testing.T) {
	t.Parallel()
	each(t, map[string]func(*account){
		"down, and back": func(a *account) {
			a.sim.SetDown(true)
			a.wantProblem(unreachable, "503 Service Unavailable", "keeps trying")
			a.sim.SetDown(false)
			a.wantAnswer(a.usual)
		},
		"untrusted certificate": func(a *account) {
			delete(a.secret, pool.CAKey)
			a.wantProblem(invalid, "certificate is not trusted", "put its CA in ca.crt")
			if calls := a.sim.Calls(); calls > 0 {
				a.Errorf("%d requests were sent", calls)
			}
		},
		"refused connection": func(a *account) {
			// The port of a connection's own end is taken, and nothing listens on it.
			conn, err := net.Dial("tcp", a.listen().Addr().String())
			must(a.T, err)
			defer conn.Close()
			a.allow(conn.LocalAddr())
			a.pointAt("https://" + conn.LocalAddr().String())
			a.wantProblem(unreachable, "connection refused", "check that the manager can reach it")
		},
		"no TLS": func(a *account) {
			plain := httptest.NewServer(a.sim)
			defer plain.Close()
			a.allow(plain.Listener.Addr())
			a.pointAt("https://" + plain.Listener.Addr().String())
			a.wantProblem(unreachable, "TLS", "check")
		},
		"no handshake until the deadline": func(a *account) {
			a.pointAt("https://" + a.listen().Addr().String())
			ctx, cancel := context.WithTimeout(a.Context(), 300*time.Millisecond)
			defer cancel()
			a.problem(ctx, unreachable, "no answer in time", "check that the manager can reach it")
		},
	}, func(t *testing.T, test func(*account)) {
		each(t, accounts, func(t *testing.T, open func(*testing.T) *account) { test(open(t)) })
	})
}

func TestAWSRefuses(t *testing.T) {
	t.Parallel()
	type refusal struct {
		edit func(*cloud.AWSSite)
		role bool
		says []string
	}
	wrongKey := func(site *cloud.AWSSite) { site.SecretAccessKey = "rotated" }
	denied := func(action string) refusal {
		return refusal{edit: func(site *cloud.AWSSite) { site.Denied = []string{action} }, says: []string{"UnauthorizedOperation", "ec2:" + action}}
	}
	each(t, map[string]refusal{
		"wrong key":          {edit: wrongKey, says: []string{"AuthFailure", "check the keys"}},
		"subnets denied":     denied("DescribeSubnets"),
		"tables denied":      denied("DescribeRouteTables"),
		"wrong key for role": {wrongKey, true, []string{"SignatureDoesNotMatch", "check the keys"}},
		"no such role":       {func(site *cloud.AWSSite) { site.Roles = nil }, true, []string{"AccessDenied", "sts:AssumeRole"}},
		"wrong external ID":  {func(site *cloud.AWSSite) { site.Roles[0].ExternalID = "other" }, true, []string{"AccessDenied", "external ID"}},
	}, func(t *testing.T, c refusal) {
		a, sim := onAWS(t)
		sim.Edit(c.edit)
		if a.question = allSubnets; c.role {
			a.assumeRole()
		}
		a.wantProblem(invalid, c.says...)
	})
}

func TestAzureRefuses(t *testing.T) {
	t.Parallel()
	type refusal struct {
		edit          func(*cloud.AzureSite)
		cause, remedy string
	}
	each(t, map[string]refusal{
		"wrong secret":       {func(site *cloud.AzureSite) { site.ClientSecret = "rotated" }, "AADSTS7000215", "clientSecret"},
		"wrong client":       {func(site *cloud.AzureSite) { site.ClientID = "other" }, "AADSTS700016", "clientId"},
		"wrong tenant":       {func(site *cloud.AzureSite) { site.TenantID = "other" }, "AADSTS90002", "tenantId"},
		"wrong subscription": {func(site *cloud.AzureSite) { site.SubscriptionID = "other" }, "SubscriptionNotFound", "subscriptionId"},
		"denied":             {func(site *cloud.AzureSite) { site.Denied = true }, "AuthorizationFailed", "Microsoft.Compute/skus/read"},
	}, func(t *testing.T, c refusal) {
		a, sim := onAzure(t)
		sim.Edit(c.edit)
		a.wantProblem(invalid, c.cause, c.remedy)
	})
}

func TestGCPRefuses(t *testing.T) {
	t.Parallel()
	type refusal struct {
		edit          func(*cloud.GCPSite)
		cause, remedy string
	}
	each(t, map[string]refusal{
		"wrong key":     {func(site *cloud.GCPSite) { site.Account = "other" }, "invalid_grant", "is still valid"},
		"wrong project": {func(site *cloud.GCPSite) { site.Project = "other" }, "notFound", "the cluster's project"},
		"denied":        {func(site *cloud.GCPSite) { site.Denied = true }, "forbidden", "compute.zones.list"},
	}, func(t *testing.T, c refusal) {
		a, sim := onGCP(t)
		sim.Edit(c.edit)
		a.wantProblem(invalid, c.cause, c.remedy)
	})
}

func TestThrottlingIsNoFaultOfTheCredentials(t *testing.T) {
	t.Parallel()
	type throttle struct {
		call
		reply http.HandlerFunc
	}
	each(t, map[string]throttle{
		"AWS": {calls["AWS role"], replyWith(http.StatusBadRequest, `<ErrorResponse><Error><Code>Throttling</Code></Error></ErrorResponse>`)},
		"GCP": {calls["GCP zones"], replyWith(http.StatusForbidden, `{"error": {"code": 403, "errors": [{"reason": "rateLimitExceeded"}]}}`)},
	}, func(t *testing.T, c throttle) {
		a := c.account(t)
		a.intercept(c.word, c.reply)
		a.wantProblem(unreachable, "keeps trying")
	})
}

// Whoever writes a Secret chooses the server, which must not be able to fill the manager's memory.
func TestEndlessAnswerIsCutOff(t *testing.T) {
	t.Parallel()
	type list struct{ call, page string }
	each(t, map[string]list{
		"AWS":   {"AWS tables", `<DescribeRouteTablesResponse><routeTableSet/><nextToken>%[2]d</nextToken></DescribeRouteTablesResponse>`},
		"Azure": {"Azure sizes", `{"value": [], "nextLink": "%s/skus?page=%d"}`},
		"GCP":   {"GCP zones", `{"kind": "compute#zoneList", "nextPageToken": "%[2]d"}`},
	}, func(t *testing.T, l list) {
		c := calls[l.call]
		a := c.account(t)
		var pages atomic.Int32
		a.intercept(c.word, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, l.page, a.server.URL, pages.Add(1)) })
		a.problem(t.Context(), unreachable, "does not end", "check")

		a.intercept(c.word, func(w http.ResponseWriter, _ *http.Request) {
			for blanks, err := []byte(strings.Repeat(" ", 1<<16)), error(nil); err == nil; {
				_, err = w.Write(blanks)
			}
		})
		a.problem(t.Context(), unreachable, "does not end", "check")
	})
}
