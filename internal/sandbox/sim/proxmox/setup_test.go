package proxmox_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

// The texts are those of Proxmox VE 9.2's own server.
func TestSettingASiteUpIsRefusedAsInProxmox(t *testing.T) {
	simulate(t, instant, func(u user) {
		contains(u, u.do("POST pools", "poolid=kubernetes"), "500", "create pool failed: pool 'kubernetes' already exists")
		contains(u, u.do("POST pools", "poolid=a/b"), "500", "parent 'a' of pool 'a/b' does not exist")
		contains(u, u.do("GET pools", "poolid=none"), "500", "pool 'none' does not exist")
		contains(u, u.do("POST access/users", "userid=nodeyard@pve"), "500", "create user failed: user 'nodeyard@pve' already exists")
		contains(u, u.do("POST storage", "type=dir", "storage=local", "path=/x"), "500", "storage ID 'local' already defined")
		contains(u, u.do("POST storage", "type=dir", "storage=new"), "500", "missing value for required option 'path'")
		contains(u, u.do("POST storage", "type=dir", "storage=new", "path=x"), "400", "valid absolute path")

		confined := u.as(proxmox.PoolToken)
		contains(u, confined.do("POST pools", "poolid=new"), "403")
		contains(u, confined.do("POST access/users", "userid=new@pve"), "403")
		contains(u, confined.do("POST storage", "type=dir", "storage=new", "path=/x"), "403")
		contains(u, confined.do("GET access/acl"), `"data":[]`)
	})
}

func TestATicketNeedsItsSecondFactorAndItsCSRFToken(t *testing.T) {
	site := proxmox.NewEmptySite(1)
	site.Delays, site.Account("root@pam").OneTimeCode = proxmox.Delays{}, "123456"
	simulator := proxmox.Start(site, sim.Options{})
	defer simulator.Close()
	type session struct{ Ticket, CSRFPreventionToken string }
	post := func(as session, path string, form url.Values, want int) session {
		t.Helper()
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/api2/json/"+path, strings.NewReader(form.Encode()))
		request.Header.Set("Cookie", "PVEAuthCookie="+url.QueryEscape(as.Ticket))
		request.Header.Set("CSRFPreventionToken", as.CSRFPreventionToken)
		reply := httptest.NewRecorder()
		if simulator.ServeHTTP(reply, request); reply.Code != want {
			t.Errorf("%s %v: got %d, want %d", path, form, reply.Code, want)
		}
		var body struct{ Data session }
		_ = json.Unmarshal(reply.Body.Bytes(), &body) // A refusal has no body.
		return body.Data
	}
	pool := url.Values{"poolid": {"new"}}
	half := post(session{}, "access/ticket", url.Values{"username": {"root@pam"}, "password": {proxmox.RootPassword}}, http.StatusOK)
	post(half, "pools", pool, http.StatusUnauthorized)
	post(session{}, "access/ticket", url.Values{"username": {"root@pam"}, "password": {"totp:123456"}, "tfa-challenge": {"guess"}}, http.StatusUnauthorized)
	full := post(session{}, "access/ticket", url.Values{"username": {"root@pam"}, "password": {"totp:123456"}, "tfa-challenge": {half.Ticket}}, http.StatusOK)
	post(session{Ticket: full.Ticket}, "pools", pool, http.StatusUnauthorized)
	post(full, "pools", pool, http.StatusOK)
}
