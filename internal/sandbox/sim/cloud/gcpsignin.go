package cloud

import (
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	googleScopePrefix = "https://www.googleapis.com/auth/"
	googleClockSkew   = 5 * time.Minute
)

// zoneScopes each allow zones.list.
var zoneScopes = []string{googleScopePrefix + "cloud-platform", googleScopePrefix + "compute", googleScopePrefix + "compute.readonly"}

type jwtClaims struct {
	Issuer   string `json:"iss"`
	Subject  string `json:"sub"`
	Audience string `json:"aud"`
	Scope    string `json:"scope"`
	IssuedAt int64  `json:"iat"`
	Expires  int64  `json:"exp"`
}

func (g *GCP) token(r request) reply {
	form := r.form()
	if grant := form.Get("grant_type"); grant != "urn:ietf:params:oauth:grant-type:jwt-bearer" {
		return oauthError(badRequest("unsupported_grant_type", "Invalid grant_type: %s", grant))
	}
	claims, refused := g.verify(form.Get("assertion"))
	scopes := strings.Fields(claims.Scope)
	switch {
	case refused != nil:
		return oauthError(refused)
	case !r.isOwn(claims.Audience, gcpTokenPath):
		return oauthError(badRequest("invalid_grant", "Invalid JWT: Failed audience check."))
	case claims.Subject != "" && claims.Subject != claims.Issuer:
		return oauthError(refuse(http.StatusUnauthorized, "unauthorized_client", "Client is unauthorized to retrieve access tokens using this method."))
	case len(scopes) == 0 || slices.ContainsFunc(scopes, func(s string) bool { return !strings.HasPrefix(s, googleScopePrefix) }):
		return oauthError(badRequest("invalid_scope", "Invalid OAuth scope or ID token audience provided."))
	}
	return jsonReply(http.StatusOK, struct {
		Token     string `json:"access_token"`
		ExpiresIn int    `json:"expires_in"`
		Type      string `json:"token_type"`
	}{g.accessTokens.issue(scopes, tokenLife), int(tokenLife/time.Second) - 1, "Bearer"})
}

// verify returns the claims of a current JWT that the service account has signed.
func (g *GCP) verify(jwt string) (claims jwtClaims, refused *refusal) {
	var header struct {
		Algorithm string `json:"alg"`
	}
	parts := strings.Split(jwt, ".")
	if len(parts) != 3 || !decodeSegment(parts[0], &header) || !decodeSegment(parts[1], &claims) {
		return claims, badRequest("invalid_request", "Bad Request")
	}
	signed, err := base64.RawURLEncoding.DecodeString(parts[2])
	digest := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	now, from, until := time.Now(), time.Unix(claims.IssuedAt, 0), time.Unix(claims.Expires, 0)
	switch {
	case claims.Issuer != g.site.Account:
		return claims, badRequest("invalid_grant", "Invalid grant: account not found")
	case err != nil || header.Algorithm != "RS256" || rsa.VerifyPKCS1v15(&g.key.PublicKey, crypto.SHA256, digest[:], signed) != nil:
		return claims, badRequest("invalid_grant", "Invalid JWT Signature.")
	case !now.Before(until) || until.Before(from) || from.Sub(now) > googleClockSkew || until.Sub(from) > tokenLife+googleClockSkew:
		return claims, badRequest("invalid_grant", "Invalid JWT: Token must be a short-lived token (60 minutes) and in a reasonable timeframe. "+
			"Check your iat and exp values in the JWT claim.")
	}
	return claims, nil
}

func decodeSegment[Part any](segment string, into *Part) bool {
	data, err := base64.RawURLEncoding.DecodeString(segment)
	return err == nil && json.Unmarshal(data, into) == nil
}

// scopesOf takes an access token, or the self-signed JWT that Google's libraries may send in its place.
func (g *GCP) scopesOf(bearer string) (scopes []string, valid bool) {
	if token, known := g.accessTokens[bearer]; known {
		return token.grant, !token.expired()
	}
	switch claims, refused := g.verify(bearer); {
	case refused != nil || claims.Subject != claims.Issuer:
		return nil, false
	case claims.Scope == "":
		return zoneScopes, claims.Audience == "https://compute.googleapis.com/"
	default:
		return strings.Fields(claims.Scope), claims.Audience == ""
	}
}

func oauthError(r *refusal) reply {
	return jsonReply(r.status, struct {
		Error       string `json:"error"`
		Description string `json:"error_description"`
	}{r.code, r.message})
}
