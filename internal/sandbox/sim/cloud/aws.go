package cloud

import (
	"encoding/xml"
	"maps"
	"net/http"
	"net/url"
	"slices"
)

// AWS serves EC2's DescribeAvailabilityZones, DescribeSubnets and DescribeRouteTables, and STS's
// AssumeRole. A request is for the region that it was signed for.
type AWS struct {
	server[AWSSite]
	sessions tokens[awsKey]
}

// NewAWS returns an account with the default site.
func NewAWS() *AWS {
	return &AWS{server: server[AWSSite]{site: defaultAWSSite()}, sessions: tokens[awsKey]{}}
}

// SecretData returns the data of a credentials Secret for a simulator that is served at baseURL.
func (a *AWS) SecretData(baseURL string, caPEM []byte) map[string]string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return withCA(map[string]string{
		"aws_access_key_id": a.site.AccessKeyID, "aws_secret_access_key": a.site.SecretAccessKey, "endpoint_url": baseURL,
	}, caPEM)
}

// awsService is a service's name in a credential scope.
type awsService string

const (
	ec2 awsService = "ec2"
	sts awsService = "sts"
)

var awsVersions = map[awsService]string{ec2: "2016-11-15", sts: "2011-06-15"}

// awsCall is a request whose signature holds.
type awsCall struct {
	action, region string
	key            awsKey
	// params has all but Action and Version.
	params url.Values
}

var awsActions = map[awsService]map[string]func(*AWS, awsCall) (reply, *refusal){
	ec2: {
		"DescribeAvailabilityZones": (*AWS).describeZones,
		"DescribeSubnets":           (*AWS).describeSubnets,
		"DescribeRouteTables":       (*AWS).describeRouteTables,
	},
	sts: {"AssumeRole": (*AWS).assumeRole},
}

// ServeHTTP implements http.Handler.
func (a *AWS) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.serve(w, r, a.answer) }

func (a *AWS) answer(r request) reply {
	params := r.URL.Query()
	if r.Method == http.MethodPost {
		maps.Copy(params, r.form())
	}
	// The real services are told apart by their hosts.
	service := ec2
	if params.Get("Version") == awsVersions[sts] || awsActions[sts][params.Get("Action")] != nil {
		service = sts
	}
	answer, refused := a.dispatch(r, service, params)
	if refused != nil {
		answer = service.errorReply(refused)
	}
	return answer.with("X-Amzn-Requestid", requestID)
}

func (a *AWS) dispatch(r request, service awsService, params url.Values) (reply, *refusal) {
	action, version := params.Get("Action"), params.Get("Version")
	handle := awsActions[service][action]
	isQuery := (r.URL.Path == "/" || r.URL.Path == "") && (r.Method == http.MethodPost || r.Method == http.MethodGet)
	if !isQuery || handle == nil {
		a.violated(r, action)
	}
	switch {
	case a.down && service == sts:
		return reply{}, refuse(http.StatusServiceUnavailable, "ServiceUnavailable", "The request has failed due to a temporary failure of the server.")
	case a.down:
		return reply{}, refuse(http.StatusServiceUnavailable, "Unavailable", "The service is unavailable. Please try again shortly.")
	case !isQuery:
		return htmlReply(http.StatusNotFound), nil
	case action == "":
		return reply{}, badRequest("MissingAction", "The request is missing an action.")
	}

	key, region, refused := a.authenticate(r, service)
	switch {
	case refused != nil:
		return reply{}, refused
	case version != awsVersions[service]:
		return reply{}, badRequest("NoSuchVersion", "The requested version (%s) of service %s does not exist", version, service)
	case handle == nil && service == sts:
		return reply{}, refuse(http.StatusForbidden, "AccessDenied", "User: %s is not authorized to perform: sts:%s", key.arn, action)
	case handle == nil || (service == ec2 && !key.temporary && slices.Contains(a.site.Denied, action)):
		return reply{}, refuse(http.StatusForbidden, "UnauthorizedOperation", "You are not authorized to perform this operation. "+
			"User: %s is not authorized to perform: ec2:%s because no identity-based policy allows the ec2:%[2]s action", key.arn, action)
	}
	params.Del("Action")
	params.Del("Version")
	return handle(a, awsCall{action: action, region: region, key: key, params: params})
}

// errorReply has a shape for each service, down to the spelling of the request's ID.
func (s awsService) errorReply(r *refusal) reply {
	if s == ec2 {
		return xmlReply(r.status, struct {
			XMLName   xml.Name `xml:"Response"`
			Code      string   `xml:"Errors>Error>Code"`
			Message   string   `xml:"Errors>Error>Message"`
			RequestID string   `xml:"RequestID"`
		}{Code: r.code, Message: r.message, RequestID: requestID})
	}
	fault := "Sender"
	if r.status >= http.StatusInternalServerError {
		fault = "Receiver"
	}
	return xmlReply(r.status, struct {
		XMLName   xml.Name `xml:"https://sts.amazonaws.com/doc/2011-06-15/ ErrorResponse"`
		Type      string   `xml:"Error>Type"`
		Code      string   `xml:"Error>Code"`
		Message   string   `xml:"Error>Message"`
		RequestID string   `xml:"RequestId"`
	}{Type: fault, Code: r.code, Message: r.message, RequestID: requestID})
}
