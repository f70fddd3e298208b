package cloud_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim/cloud"
)

const (
	ec2Call    = "Version=2016-11-15&Action="
	zonesCall  = ec2Call + "DescribeAvailabilityZones"
	assumeRole = "Version=2011-06-15&Action=AssumeRole&RoleSessionName=test&RoleArn=" + cloud.AWSRoleARN
	externalID = "&ExternalId=" + cloud.AWSExternalID
)

type signer struct {
	id, secret, token, region, service string
	skew                               time.Duration
}

func userOf(a *cloud.AWS, service string) signer {
	data := a.SecretData(baseURL, nil)
	return signer{id: data["aws_access_key_id"], secret: data["aws_secret_access_key"], region: cloud.AWSRegion, service: service}
}

func (s signer) post(form string) *http.Request {
	mac := func(key []byte, text string) []byte {
		h := hmac.New(sha256.New, key)
		h.Write([]byte(text))
		return h.Sum(nil)
	}
	stamp := time.Now().Add(s.skew).UTC().Format("20060102T150405Z")
	scope := stamp[:8] + "/" + s.region + "/" + s.service + "/aws4_request"
	canonical := fmt.Appendf(nil, "POST\n/\n\nhost:cloud.test\nx-amz-date:%s\n\nhost;x-amz-date\n%x", stamp, sha256.Sum256([]byte(form)))
	key := mac(mac(mac(mac([]byte("AWS4"+s.secret), stamp[:8]), s.region), s.service), "aws4_request")
	signature := mac(key, fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", stamp, scope, sha256.Sum256(canonical)))

	r := postForm("/", form)
	r.Header.Set("X-Amz-Date", stamp)
	r.Header.Set("X-Amz-Security-Token", s.token)
	r.Header.Set("Authorization", fmt.Sprintf("AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=host;x-amz-date, Signature=%x", s.id, scope, signature))
	return r
}

// The signer of aws-sdk-go-v2 made these signatures, for the instant at which simulated time starts.
func TestAWSTakesTheSDKsSignatures(t *testing.T) {
	signed := func(r *http.Request, headers, signature string) *http.Request {
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		r.Header.Set("X-Amz-Date", "20000101T000000Z")
		r.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=SANDBOXACCESSKEYID00/20000101/us-east-1/ec2/aws4_request, SignedHeaders="+headers+", Signature="+signature)
		return r
	}
	synctest.Test(t, func(t *testing.T) {
		a := cloud.NewAWS()
		send(t, a, signed(postForm("/", "Action=DescribeAvailabilityZones&Version=2016-11-15"),
			"content-length;content-type;host;x-amz-date", "6f462d9e2bd90d480e867b276052a2cd4dfad99be58a16977c72c0d57aba82e3")).expect(200, "us-east-1a")
		send(t, a, signed(get(baseURL+"/?Version=2016-11-15&Action=DescribeSubnets&Filter.1.Name=tag%3AName&Filter.1.Value.1=a+b%2A", ""),
			"content-type;host;x-amz-date", "5a02311283aaffb14ecbf5e6a148fbf873182a36bcd005122a9af68b1c8e5dbc")).expect(200, "<subnetSet></subnetSet>")
	})
}

func TestAWSRefusesBadSignatures(t *testing.T) {
	for name, c := range map[string]struct {
		before   func(*signer)
		after    func(*http.Request)
		ec2, sts string
	}{
		"wrong secret":      {before: func(s *signer) { s.secret += "x" }, ec2: "401 AuthFailure", sts: "403 SignatureDoesNotMatch"},
		"unknown key":       {before: func(s *signer) { s.id += "X" }, ec2: "401 AuthFailure", sts: "403 InvalidClientTokenId"},
		"stray token":       {before: func(s *signer) { s.token = "x" }, ec2: "401 AuthFailure", sts: "403 InvalidClientTokenId"},
		"no region":         {before: func(s *signer) { s.region = "" }, ec2: "401 AuthFailure", sts: "403 SignatureDoesNotMatch"},
		"a zone for region": {before: func(s *signer) { s.region += "a" }, ec2: "401 AuthFailure", sts: "403 SignatureDoesNotMatch"},
		"other service":     {before: func(s *signer) { s.service = "s3" }, ec2: "401 AuthFailure", sts: "403 SignatureDoesNotMatch"},
		"slow clock":        {before: func(s *signer) { s.skew = -16 * time.Minute }, ec2: "400 RequestExpired", sts: "400 RequestExpired"},
		"fast clock":        {before: func(s *signer) { s.skew = 16 * time.Minute }, ec2: "400 RequestExpired", sts: "400 RequestExpired"},
		"unsigned":          {after: func(r *http.Request) { r.Header.Del("Authorization") }, ec2: "401 AuthFailure", sts: "403 MissingAuthenticationToken"},
		"other scheme":      {after: func(r *http.Request) { r.SetBasicAuth("a", "b") }, ec2: "401 AuthFailure", sts: "400 IncompleteSignature"},
		"no date":           {after: func(r *http.Request) { r.Header.Del("X-Amz-Date") }, ec2: "401 AuthFailure", sts: "400 IncompleteSignature"},
		"changed host":      {after: func(r *http.Request) { r.Host = "other.test" }, ec2: "401 AuthFailure", sts: "403 SignatureDoesNotMatch"},
		"changed query":     {after: func(r *http.Request) { r.URL.RawQuery = "a=b" }, ec2: "401 AuthFailure", sts: "403 SignatureDoesNotMatch"},
		"changed body": {
			after: func(r *http.Request) { r.Body = io.NopCloser(io.MultiReader(r.Body, strings.NewReader("&a=b"))) },
			ec2:   "401 AuthFailure", sts: "403 SignatureDoesNotMatch",
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := cloud.NewAWS()
			outcome := func(service, form string) string {
				s := userOf(a, service)
				if c.before != nil {
					c.before(&s)
				}
				r := s.post(form)
				if c.after != nil {
					c.after(r)
				}
				got := send(t, a, r)
				return fmt.Sprint(got.Code, " ", got.element("Code"))
			}
			equal(t, "EC2", outcome("ec2", zonesCall), c.ec2)
			equal(t, "STS", outcome("sts", assumeRole+externalID), c.sts)
			equal(t, "violations", len(a.Violations()), 0)
		})
	}
}

func TestAWSRoleSessionsWorkUntilTheyExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := cloud.NewAWS()
		a.Edit(func(s *cloud.AWSSite) { s.Denied = []string{"DescribeAvailabilityZones"} })
		send(t, a, userOf(a, "ec2").post(zonesCall)).expect(403, "UnauthorizedOperation", "ec2:DescribeAvailabilityZones")

		got := send(t, a, userOf(a, "sts").post(assumeRole+externalID+"&DurationSeconds=900")).expect(200, "assumed-role/nodeyard-pools/test<")
		equal(t, "expiration", got.element("Expiration"), "2000-01-01T00:15:00Z")
		role := signer{id: got.element("AccessKeyId"), secret: got.element("SecretAccessKey"), region: cloud.AWSRegion, service: "ec2"}
		send(t, a, role.post(zonesCall)).expect(401, "AuthFailure")
		role.token = got.element("SessionToken")
		send(t, a, role.post(zonesCall)).expect(200, "us-east-1a")
		<-time.After(15 * time.Minute)
		send(t, a, role.post(zonesCall)).expect(400, "RequestExpired")
	})
}

func TestAWSRefusesRoles(t *testing.T) {
	a := cloud.NewAWS()
	call := func(form string) response { return send(t, a, userOf(a, "sts").post(form)) }
	call(assumeRole).expect(403, "<Error><Type>Sender</Type><Code>AccessDenied")
	call(assumeRole+externalID+"x").expect(403, "AccessDenied")
	call(assumeRole+"x"+externalID).expect(403, "AccessDenied")
	call(assumeRole+"&ExternalId=").expect(400, "ValidationError", "externalId")
	call(assumeRole+externalID+"&DurationSeconds=899").expect(400, "durationSeconds")
	call(assumeRole+externalID+"&DurationSeconds=3601").expect(400, "MaxSessionDuration")
	call(strings.Replace(assumeRole, "=test", "=ns/pool", 1)+externalID).expect(400, "roleSessionName")
	call("Version=2011-06-15&Action=AssumeRole&RoleSessionName=test").expect(400, "roleArn")
	call("Version=2011-06-15&Action=GetSessionToken").expect(403, "AccessDenied")

	a.Edit(func(s *cloud.AWSSite) { s.Roles[0].ExternalID = "" })
	call(assumeRole).expect(200, "<SessionToken>")
}
