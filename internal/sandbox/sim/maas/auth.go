package maas

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const timestampThreshold = 300

var oauthParameter = regexp.MustCompile(`(\w+)="([^"]*)"`)

// nonces are those that were used, in two generations so that the set does not grow for ever.
type nonces struct{ recent, older map[string]bool }

// use reports whether the nonce is new.
func (n *nonces) use(nonce string) bool {
	const generation = 100_000
	if n.recent[nonce] || n.older[nonce] {
		return false
	}
	if n.recent == nil || len(n.recent) >= generation {
		n.older, n.recent = n.recent, map[string]bool{}
	}
	n.recent[nonce] = true
	return true
}

// authenticate checks a PLAINTEXT OAuth header, and returns the user or MAAS's complaint.
func (s *Simulator) authenticate(header string) (User, string) {
	parameters := url.Values{}
	for _, match := range oauthParameter.FindAllStringSubmatch(header, -1) {
		value, _ := url.PathUnescape(match[2])
		parameters.Set(strings.TrimPrefix(match[1], "oauth_"), value)
	}
	i := slices.IndexFunc(s.site.Users, func(u User) bool { return strings.HasPrefix(u.Key, parameters.Get("consumer_key")+":") })
	if i < 0 || !strings.HasPrefix(header, "OAuth ") {
		return User{}, "Invalid API key."
	}
	user := s.site.Users[i]
	key := strings.SplitN(user.Key, ":", 3)
	given, _ := strconv.ParseInt(parameters.Get("timestamp"), 10, 64)
	switch now, nonce := time.Now().Unix(), parameters.Get("nonce"); {
	case parameters.Get("token") != key[1]:
		return User{}, fmt.Sprintf("'Invalid access token: %s'", parameters.Get("token"))
	case now-given > timestampThreshold:
		return User{}, fmt.Sprintf("'Expired timestamp: given %d and now %d, has a greater difference than threshold %d'", given, now, timestampThreshold)
	case !s.nonces.use(key[1] + ":" + nonce):
		return User{}, fmt.Sprintf("'Nonce already used: %s'", nonce)
	case parameters.Get("signature_method") != "PLAINTEXT" || parameters.Get("signature") != "&"+key[2]:
		return User{}, fmt.Sprintf("'Invalid signature. Expected signature base string: &%s'", key[2])
	}
	return user, ""
}

func (u User) sees(h *Host) bool {
	return !slices.Contains(u.DeniedPools, h.Pool) && (u.Admin || h.Owner == "" || h.Owner == u.Name)
}
