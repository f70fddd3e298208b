package cloud

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const awsClockSkew = 15 * time.Minute

var (
	awsAuthorization = regexp.MustCompile(
		`^AWS4-HMAC-SHA256 Credential=([^/,]+)/(\d{8})/([^/,]*)/([^/,]+)/aws4_request, ?SignedHeaders=([^, ]+), ?Signature=(\w+)$`)
	awsRegionName = regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+)+-\d+$`)
)

// awsKey is the user's access key, or that of a role's session.
type awsKey struct {
	id, secret, arn string
	temporary       bool
}

// signature is a Signature Version 4 Authorization header.
type signature struct {
	keyID, day, region string
	service            awsService
	headers            []string
	value              string
}

// authenticate returns the key that signed a request, and the region that it was signed for.
func (a *AWS) authenticate(r request, service awsService) (key awsKey, region string, refused *refusal) {
	s, refused := readSignature(r)
	if refused == nil {
		key, refused = a.keyFor(s.keyID, r.Header.Get("X-Amz-Security-Token"))
	}
	if refused == nil {
		refused = s.verify(r, service, key.secret)
	}
	if refused != nil && service == ec2 {
		refused = asEC2(refused)
	}
	return key, s.region, refused
}

// asEC2 translates from STS, which says much more about what is wrong with a signature.
func asEC2(r *refusal) *refusal {
	if r.code == "ExpiredToken" || r.code == "RequestExpired" {
		return badRequest("RequestExpired", "Request has expired.")
	}
	return refuse(http.StatusUnauthorized, "AuthFailure", "AWS was not able to validate the provided access credentials")
}

func readSignature(r request) (signature, *refusal) {
	header := r.Header.Get("Authorization")
	if header == "" {
		return signature{}, refuse(http.StatusForbidden, "MissingAuthenticationToken", "Request is missing Authentication Token")
	}
	m := awsAuthorization.FindStringSubmatch(header)
	if m == nil {
		return signature{}, badRequest("IncompleteSignature", "Authorization header requires 'Credential', 'SignedHeaders' and 'Signature' parameters.")
	}
	return signature{keyID: m[1], day: m[2], region: m[3], service: awsService(m[4]), headers: strings.Split(m[5], ";"), value: m[6]}, nil
}

func (a *AWS) keyFor(id, sessionToken string) (awsKey, *refusal) {
	if id == a.site.AccessKeyID && sessionToken == "" {
		return awsKey{id: id, secret: a.site.SecretAccessKey, arn: "arn:aws:iam::" + awsAccount + ":user/nodeyard"}, nil
	}
	switch session := a.sessions[sessionToken]; {
	case session.grant.id != id:
		return awsKey{}, refuse(http.StatusForbidden, "InvalidClientTokenId", "The security token included in the request is invalid.")
	case session.expired():
		return awsKey{}, refuse(http.StatusForbidden, "ExpiredToken", "The security token included in the request is expired")
	default:
		return session.grant, nil
	}
}

func (s signature) verify(r request, service awsService, secret string) *refusal {
	mismatch := func(format string, args ...any) *refusal {
		return refuse(http.StatusForbidden, "SignatureDoesNotMatch", format, args...)
	}
	stamp := r.Header.Get("X-Amz-Date")
	signedAt, err := time.Parse("20060102T150405Z", stamp)
	switch {
	case err != nil:
		return badRequest("IncompleteSignature", "Authorization header requires an 'X-Amz-Date' header in ISO-8601 basic format.")
	case !slices.Contains(s.headers, "host"):
		return badRequest("IncompleteSignature", "'Host' must be a 'SignedHeader' in the AWS Authorization.")
	case !strings.HasPrefix(stamp, s.day):
		return mismatch("Date in Credential scope does not match YYYYMMDD from ISO-8601 version of date from HTTP.")
	case !awsRegionName.MatchString(s.region):
		return mismatch("Credential should be scoped to a valid region.")
	case s.service != service:
		return mismatch("Credential should be scoped to correct service: '%s'.", service)
	case time.Since(signedAt).Abs() > awsClockSkew:
		return badRequest("RequestExpired", "Request has expired.")
	case !hmac.Equal([]byte(s.value), []byte(s.expected(r, stamp, secret))):
		return mismatch("The request signature we calculated does not match the signature you provided. Check your AWS Secret Access Key and signing method.")
	}
	return nil
}

func (s signature) expected(r request, stamp, secret string) string {
	scope := []string{s.day, s.region, string(s.service), "aws4_request"}
	toSign := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", stamp, strings.Join(scope, "/"), sha256.Sum256([]byte(s.canonicalRequest(r))))
	// Each step's result is the next one's key, and the last is the signature.
	sum := []byte("AWS4" + secret)
	for _, text := range append(scope, toSign) {
		mac := hmac.New(sha256.New, sum)
		mac.Write([]byte(text))
		sum = mac.Sum(nil)
	}
	return hex.EncodeToString(sum)
}

func (s signature) canonicalRequest(r request) string {
	// net/http keeps these two out of the header.
	header := maps.Clone(r.Header)
	header.Set("Host", r.host)
	header.Set("Content-Length", strconv.Itoa(len(r.body)))

	lines := []string{r.Method, "/", canonicalQuery(r.URL.Query())}
	for _, name := range s.headers {
		lines = append(lines, name+":"+strings.Join(strings.Fields(strings.Join(header.Values(name), ",")), " "))
	}
	return fmt.Sprintf("%s\n\n%s\n%x", strings.Join(lines, "\n"), strings.Join(s.headers, ";"), sha256.Sum256(r.body))
}

func canonicalQuery(query url.Values) string {
	for _, values := range query {
		slices.Sort(values)
	}
	return strings.ReplaceAll(query.Encode(), "+", "%20")
}
