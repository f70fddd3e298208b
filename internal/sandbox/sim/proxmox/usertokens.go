package proxmox

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const userTokenPath = "access/users/{userid}/token/{tokenid}"

var (
	userID    = format(`[^\s:/]+@[A-Za-z][\w.-]+`, "value does not look like a valid user name")
	tokenName = pattern(`[A-Za-z][\w.-]+`)

	newTokenRules = rules{"comment": anyText, "expire": integer(0, math.MaxInt), "privsep": boolean}
	// mayModifyUsers leaves groups out, since a site has none.
	mayModifyUsers = onPath("/access/groups", "User.Modify")
)

// opens reports whether secret is that of a token which has not expired.
func (a *Account) opens(secret string) bool {
	return secret != "" && secret == a.Token.Secret && (a.Expires == 0 || time.Now().Unix() <= a.Expires)
}

// user returns the account that holds a user's own permissions. A site starts with tokens only, so the first
// call copies that account from the user's token. It has no secret, and outlives the user's tokens.
func (s *Site) user(id string) (*Account, error) {
	if user := s.Account(id); user != nil {
		return user, nil
	}
	token := first(s.Accounts, func(a *Account) bool { return strings.HasPrefix(a.Token.ID, id+"!") })
	if token == nil {
		return nil, failure("no such user ('%s')", id)
	}
	user := &Account{Token: Token{ID: id}, ACLs: deepCopy(token).ACLs}
	s.Accounts = append(s.Accounts, user)
	return user, nil
}

type newToken struct {
	ID    string            `json:"full-tokenid"`
	Info  map[string]string `json:"info"`
	Value string            `json:"value"`
}

func (s *Simulator) createToken(c call) (reply, error) {
	user, err := s.site.user(c.params["userid"])
	if err != nil {
		return reply{}, err
	}
	id := user.Token.ID + "!" + c.params["tokenid"]
	if s.site.Account(id) != nil {
		return reply{}, invalid("tokenid", "Token already exists.")
	}
	if err := s.site.needQuorum(c.entry); err != nil {
		return reply{}, err
	}
	info := map[string]string{"privsep": "1"}
	for name := range newTokenRules {
		if value := c.params[name]; value != "" {
			info[name] = value
		}
	}
	token := &Account{Token: Token{ID: id, Secret: newUUID()}}
	token.Expires, _ = strconv.ParseInt(info["expire"], 10, 64) // Without the parameter it is 0, for never.
	// With privilege separation, which is the default, a token has no permission until it is granted one.
	if token.Separate = info["privsep"] != "0"; !token.Separate {
		token.ACLs = deepCopy(user).ACLs
	}
	s.site.Accounts = append(s.site.Accounts, token)
	return ok(newToken{ID: id, Info: info, Value: token.Token.Secret}), nil
}

func (s *Simulator) deleteToken(c call) (reply, error) {
	user, err := s.site.user(c.params["userid"])
	if err != nil {
		return reply{}, err
	}
	token := s.site.Account(user.Token.ID + "!" + c.params["tokenid"])
	if token == nil {
		return reply{}, failure("no such token '%s' for user '%s'", c.params["tokenid"], user.Token.ID)
	}
	if err := s.site.needQuorum(c.entry); err != nil {
		return reply{}, err
	}
	s.site.Accounts = slices.DeleteFunc(s.site.Accounts, func(a *Account) bool { return a == token })
	return null(), nil
}
