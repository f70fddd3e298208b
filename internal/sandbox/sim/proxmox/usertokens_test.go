package proxmox_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim/proxmox"
)

const poolUsersTokens = "access/users/nodeyard@pve/token/"

// newToken creates a token of PoolToken's user.
func (u user) newToken(name string, params ...string) proxmox.Token {
	u.Helper()
	created := data[struct {
		ID    string `json:"full-tokenid"`
		Value string
	}](u, u.do("POST "+poolUsersTokens+name, params...))
	equal(u, created.ID, "nodeyard@pve!"+name)
	return proxmox.Token{ID: created.ID, Secret: created.Value}
}

func TestANewTokenHasItsUsersPermissionsOnlyWithoutPrivilegeSeparation(t *testing.T) {
	simulate(t, instant, func(u user) {
		want := u.as(proxmox.PoolToken).do("GET access/permissions").String()
		equal(u, u.as(u.newToken("separate")).do("GET access/permissions").Body.String(), `{"data":{}}`)
		equal(u, u.as(u.newToken("full", "privsep=0")).do("GET access/permissions").String(), want)
	})
}

func TestADeletedTokenIsRefusedAndItsUserStays(t *testing.T) {
	simulate(t, instant, func(u user) {
		want := u.as(proxmox.PoolToken).do("GET access/permissions").String()
		u.must("DELETE " + poolUsersTokens + "capi")
		contains(u, u.as(proxmox.PoolToken).do("GET version"), "401")
		contains(u, u.as(proxmox.Token{ID: "nodeyard@pve"}).do("GET version"), "401")

		again := u.newToken("capi", "privsep=0")
		equal(u, u.as(again).do("GET access/permissions").String(), want)
		contains(u, u.as(proxmox.PoolToken).do("GET version"), "401")
	})
}

func TestATokenExpires(t *testing.T) {
	simulate(t, instant, func(u user) {
		token := u.newToken("brief", fmt.Sprint("expire=", time.Now().Add(time.Minute).Unix()))
		contains(u, u.as(token).do("GET version"), "200")
		time.Sleep(2 * time.Minute)
		contains(u, u.as(token).do("GET version"), "401")
	})
}

func TestWrongRequestsForTokensAreRefused(t *testing.T) {
	simulate(t, instant, func(u user) {
		for request, want := range map[string]string{
			"POST " + poolUsersTokens + "capi":        `"tokenid":"Token already exists."`,
			"POST " + poolUsersTokens + "2nd":         `"tokenid":"value does not match the regex pattern"`,
			"DELETE " + poolUsersTokens + "none":      "500 no such token 'none' for user 'nodeyard@pve'",
			"POST access/users/nobody@pve/token/capi": "500 no such user ('nobody@pve')",
			"POST access/users/nobody/token/capi":     "valid user name",
		} {
			contains(u, u.do(request), want)
		}
		contains(u, u.as(proxmox.PoolToken).do("POST access/users/admin@pve/token/other"), "403")
		contains(u, u.as(proxmox.PoolToken).do("DELETE access/users/admin@pve/token/nodeyard"), "403")

		u.Edit(func(site *proxmox.Site) { site.NoQuorum = true })
		contains(u, u.do("POST "+poolUsersTokens+"next"), "no quorum")
		contains(u, u.do("DELETE "+poolUsersTokens+"capi"), "no quorum")
	})
}
