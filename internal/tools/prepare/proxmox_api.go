package prepare

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nodeyard/nodeyard/internal/cli/prompt"
)

// proxmoxAPI speaks Proxmox VE's API.
type proxmoxAPI struct{ server }

func (api proxmoxAPI) call(ctx context.Context, method, path string, form url.Values, into any) error {
	return api.send(ctx, method, "/api2/json"+path, form, &struct{ Data any }{into})
}

func (api proxmoxAPI) get(ctx context.Context, path string, into any) error {
	if err := api.call(ctx, http.MethodGet, path, nil, into); err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	return nil
}

// explainProxmox falls back on the status line, which is all that older servers fill in.
func explainProxmox(response *http.Response, body []byte) string {
	var refusal struct {
		Message string
		Errors  map[string]string
	}
	_ = json.Unmarshal(body, &refusal) // Not every refusal is JSON.
	_, reason, _ := strings.Cut(response.Status, " ")
	parts := []string{cmp.Or(refusal.Message, reason)}
	for _, field := range slices.Sorted(maps.Keys(refusal.Errors)) {
		parts = append(parts, field+": "+refusal.Errors[field])
	}
	return strings.Join(parts, " ")
}

// number is one of Proxmox's, which come as numbers, strings and booleans.
type number int64

func (n *number) UnmarshalJSON(data []byte) error {
	value, _ := strconv.ParseFloat(strings.Replace(strings.Trim(string(data), `"`), "true", "1", 1), 64)
	*n = number(value)
	return nil
}

func (api proxmoxAPI) withToken(id, secret string) proxmoxAPI {
	return proxmoxAPI{api.as(func(r *http.Request) { r.Header.Set("Authorization", "PVEAPIToken="+id+"="+secret) }, secret)}
}

// privileges returns those that the caller has on a path.
func (api proxmoxAPI) privileges(ctx context.Context, path string) ([]string, error) {
	var byPath map[string]map[string]number
	err := api.get(ctx, "/access/permissions?path="+url.QueryEscape(path), &byPath)
	return slices.Collect(maps.Keys(byPath[path])), err
}

var (
	tokenWithSecret = regexp.MustCompile(`^\s*(?:PVEAPIToken=)?([^\s:/]+@[\w.-]+![\w.-]+)=([0-9a-fA-F-]{36})\s*$`)
	recoveryKey     = regexp.MustCompile(`^[0-9a-f]{4}(-[0-9a-f]{4}){3}$`)
	yubicoCode      = regexp.MustCompile(`^[a-z]{44}$`)
)

// logIn returns the API as the admin, and the admin's name.
func (o ProxmoxOptions) logIn(ctx context.Context, api proxmoxAPI) (proxmoxAPI, string, error) {
	admin := cmp.Or(o.Admin, "root@pam")
	secret, err := o.adminSecret(ctx, "Password of "+admin, ProxmoxTokenVariable, ProxmoxPasswordVariable)
	if err != nil {
		return api, "", err
	}
	if token := tokenWithSecret.FindStringSubmatch(secret); token != nil {
		return api.withToken(token[1], token[2]), token[1], nil
	}
	if o.AdminFile == "" && o.Getenv(ProxmoxTokenVariable) != "" {
		return api, "", fmt.Errorf("$%s is not a token with its secret: give it as user@realm!name=SECRET", ProxmoxTokenVariable)
	}
	var session struct {
		Ticket, CSRFPreventionToken string
		NeedTFA                     number
	}
	err = proxmoxAPI{api.as(nil, secret)}.call(ctx, http.MethodPost, "/access/ticket", url.Values{"username": {admin}, "password": {secret}}, &session)
	if refusedWith(err, http.StatusUnauthorized) {
		return api, "", fmt.Errorf("%s refuses the password of %s: check it, or name another admin with --admin", api.url, admin)
	}
	if err == nil && session.NeedTFA != 0 {
		var answer string
		if answer, err = o.secondFactor(ctx, admin); err != nil {
			return api, "", err
		}
		session.NeedTFA = 0
		err = api.call(ctx, http.MethodPost, "/access/ticket", url.Values{"username": {admin}, "password": {answer}, "tfa-challenge": {session.Ticket}}, &session)
		if refusedWith(err, http.StatusUnauthorized) {
			return api, "", fmt.Errorf("%s refuses the second factor of %s: try again with a new code", api.url, admin)
		}
	}
	return proxmoxAPI{api.as(func(r *http.Request) {
		r.Header.Set("Cookie", "PVEAuthCookie="+url.QueryEscape(session.Ticket))
		r.Header.Set("CSRFPreventionToken", session.CSRFPreventionToken)
	}, session.Ticket)}, admin, err
}

// secondFactor tells the kinds apart by their form.
func (o ProxmoxOptions) secondFactor(ctx context.Context, admin string) (string, error) {
	o.sayf("%s has a second factor. If that is only a WebAuthn key, use an admin's API token instead.", admin)
	code, err := o.Prompter.Secret(ctx, prompt.Question{Text: "One-time code or recovery key", Flag: "an admin's API token in $" + ProxmoxTokenVariable})
	switch code = strings.ReplaceAll(code, " ", ""); {
	case recoveryKey.MatchString(code):
		return "recovery:" + code, err
	case yubicoCode.MatchString(code):
		return "yubico:" + code, err
	default:
		return "totp:" + code, err
	}
}

// adminPrivileges are those with which the site is read in full, and changed. Without them Proxmox would leave
// things out of its lists, and the plan would be wrong.
var adminPrivileges = strings.Fields(`Datastore.Allocate Datastore.Audit Mapping.Audit Permissions.Modify Pool.Allocate Pool.Audit
	Realm.AllocateUser SDN.Audit Sys.Audit Sys.Modify User.Modify VM.Audit`)

func (api proxmoxAPI) requireAdmin(ctx context.Context, admin string) error {
	held, err := api.privileges(ctx, "/")
	if refusedWith(err, http.StatusUnauthorized) {
		return fmt.Errorf("%s refuses %s: check its secret, and that it has not expired", api.url, admin)
	}
	if lacking := without(adminPrivileges, held); err == nil && len(lacking) > 0 {
		return fmt.Errorf("%s lacks %s on /: use an account with the role Administrator there, or a token of one without privilege separation", admin, strings.Join(lacking, ", "))
	}
	return err
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(one string) bool { return slices.Contains(some, one) })
}

func splitList(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }
