package proxmox

import (
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
)

const (
	ticketPath = "access/ticket"
	// halfTicket starts the name in a ticket that still needs its second factor.
	halfTicket = "!tfa!"
)

var ticketEndpoint = endpoint{required: []string{"username", "password"}, rules: rules{
	"username": upTo(64), "password": anyText, "realm": anyText, "tfa-challenge": anyText, "new-format": boolean,
}}

// ticket never expires, and needs no state: it is signed with the user's password.
func (a *Account) ticket(subject string) string {
	signature := sha256.Sum256([]byte(subject + "\x00" + a.Token.ID + "\x00" + a.Password))
	return "PVE:" + subject + ":00000000::" + base64.StdEncoding.EncodeToString(signature[:])
}

func (a *Account) fullTicket() string { return a.ticket(a.Token.ID) }
func (a *Account) challenge() string  { return a.ticket(halfTicket + url.PathEscape(`{"totp":true}`)) }
func (a *Account) csrfToken() string  { return strings.TrimPrefix(a.ticket("csrf"), "PVE:csrf:") }

type ticketView struct {
	Username string `json:"username"`
	Ticket   string `json:"ticket"`
	CSRF     string `json:"CSRFPreventionToken"`
	NeedTFA  int    `json:"NeedTFA,omitempty"`
}

// login does not say what was wrong.
func (s *Site) login(in input) (reply, error) {
	if in.err != nil {
		return reply{}, in.err
	}
	p := in.params
	if err := ticketEndpoint.verify(p, nil, s.Version); err != nil {
		return reply{}, err
	}
	user := s.Account(strings.TrimSuffix(p["username"]+"@"+p["realm"], "@"))
	switch {
	case user == nil || user.Password == "":
	case p.has("tfa-challenge"):
		if user.OneTimeCode != "" && p["tfa-challenge"] == user.challenge() && p["password"] == "totp:"+user.OneTimeCode {
			return ok(ticketView{Username: user.Token.ID, Ticket: user.fullTicket(), CSRF: user.csrfToken()}), nil
		}
	case p["password"] != user.Password:
	case user.OneTimeCode != "":
		return ok(ticketView{Username: user.Token.ID, Ticket: user.challenge(), CSRF: user.csrfToken(), NeedTFA: 1}), nil
	default:
		return ok(ticketView{Username: user.Token.ID, Ticket: user.fullTicket(), CSRF: user.csrfToken()}), nil
	}
	return reply{}, &apiError{status: http.StatusUnauthorized, message: "authentication failure", delay: s.Delays.Unauthorized}
}

// caller takes a token, or else a ticket. With a ticket, every write also needs the CSRF token.
func (s *Site) caller(r *http.Request) (*Account, error) {
	cookie, err := r.Cookie("PVEAuthCookie")
	if header := r.Header.Get("Authorization"); header != "" || err != nil {
		return s.authenticate(header)
	}
	ticket, _ := url.PathUnescape(cookie.Value)
	problem := "Authentication failed!"
	if user := first(s.Accounts, func(a *Account) bool { return a.Password != "" && a.fullTicket() == ticket }); user != nil {
		if r.Method == http.MethodGet || r.Header.Get("CSRFPreventionToken") == user.csrfToken() {
			return user, nil
		}
		problem = "Permission denied - invalid csrf token"
	}
	return nil, &apiError{status: http.StatusUnauthorized, message: problem, form: emptyBody, delay: s.Delays.Unauthorized}
}
