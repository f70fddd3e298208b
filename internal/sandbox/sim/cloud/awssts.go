package cloud

import (
	"cmp"
	"crypto/rand"
	"encoding/xml"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"time"
)

const shortestSession = 15 * time.Minute

var (
	stsSessionName = regexp.MustCompile(`^[\w+=,.@-]{2,64}$`)
	stsExternalID  = regexp.MustCompile(`^[\w+=,.@:/-]{2,}$`)
)

type assumeRoleView struct {
	XMLName      xml.Name `xml:"https://sts.amazonaws.com/doc/2011-06-15/ AssumeRoleResponse"`
	RoleID       string   `xml:"AssumeRoleResult>AssumedRoleUser>AssumedRoleId"`
	ARN          string   `xml:"AssumeRoleResult>AssumedRoleUser>Arn"`
	KeyID        string   `xml:"AssumeRoleResult>Credentials>AccessKeyId"`
	Secret       string   `xml:"AssumeRoleResult>Credentials>SecretAccessKey"`
	SessionToken string   `xml:"AssumeRoleResult>Credentials>SessionToken"`
	Expiration   string   `xml:"AssumeRoleResult>Credentials>Expiration"`
	RequestID    string   `xml:"ResponseMetadata>RequestId"`
}

func (a *AWS) assumeRole(c awsCall) (reply, *refusal) {
	invalid := func(member string) *refusal {
		return badRequest("ValidationError", "1 validation error detected: Value at '%s' failed to satisfy constraint", member)
	}
	arn, name, externalID := c.params.Get("RoleArn"), c.params.Get("RoleSessionName"), c.params.Get("ExternalId")
	seconds, err := strconv.ParseInt(cmp.Or(c.params.Get("DurationSeconds"), "3600"), 10, 32)
	life := time.Duration(seconds) * time.Second
	trusts := func(role AWSRole) bool {
		return role.ARN == arn && (role.ExternalID == "" || role.ExternalID == externalID)
	}
	switch {
	case len(arn) < 20:
		return reply{}, invalid("roleArn")
	case !stsSessionName.MatchString(name):
		return reply{}, invalid("roleSessionName")
	// An empty external ID is not the same as none.
	case c.params.Has("ExternalId") && (!stsExternalID.MatchString(externalID) || len(externalID) > 1224):
		return reply{}, invalid("externalId")
	case err != nil || life < shortestSession:
		return reply{}, invalid("durationSeconds")
	// STS does not let on whether the role exists.
	case !slices.ContainsFunc(a.site.Roles, trusts):
		return reply{}, refuse(http.StatusForbidden, "AccessDenied", "User: %s is not authorized to perform: sts:AssumeRole on resource: %s", c.key.arn, arn)
	case life > tokenLife:
		return reply{}, badRequest("ValidationError", "The requested DurationSeconds exceeds the MaxSessionDuration set for this role.")
	}

	key := awsKey{
		id: "ASIA" + rand.Text()[:16], secret: rand.Text(), temporary: true,
		arn: "arn:aws:sts::" + awsAccount + ":assumed-role/" + path.Base(arn) + "/" + name,
	}
	token := a.sessions.issue(key, life)
	return xmlReply(http.StatusOK, assumeRoleView{
		RoleID: "AROASANDBOX:" + name, ARN: key.arn, KeyID: key.id, Secret: key.secret, SessionToken: token,
		Expiration: a.sessions[token].expires.UTC().Format(time.RFC3339), RequestID: requestID,
	}), nil
}
