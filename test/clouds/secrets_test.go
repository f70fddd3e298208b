//nolint:thelper // What each is given is the body of a test.
package clouds_test

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim/cloud"
)

func (a *account) assumeRole() {
	a.secret["role_arn"], a.secret["external_id"] = cloud.AWSRoleARN, cloud.AWSExternalID
}

// change sets keys of an AWS Secret. KEYS and ROLE stand for the settings of the user and of the role.
func (a *account) change(changes map[string]string, more ...string) {
	id, key := a.secret["aws_access_key_id"], a.secret["aws_secret_access_key"]
	words := strings.NewReplacer(append(more,
		"KEYS", "aws_access_key_id = "+id+"\naws_secret_access_key = "+key, "ROLE", "role_arn = "+cloud.AWSRoleARN+"\nexternal_id = "+cloud.AWSExternalID,
		"$ID", id, "$KEY", key, "$URL", a.server.URL)...)
	for name, value := range changes {
		if a.secret[name] = words.Replace(value); value == "" {
			delete(a.secret, name)
		}
	}
}

func config(text string) map[string]string { return map[string]string{"aws_config": text} }

func TestAWSConfigWinsOverFlatKeys(t *testing.T) {
	t.Parallel()
	each(t, map[string]string{
		"plain":           "[default]\nKEYS",
		"Windows":         "\ufeff[default]\r\naws_access_key_id=$ID\r\naws_secret_access_key=$KEY\r\n",
		"comments":        "# credential_process = no\n;[other]\n[default]# ours\naws_access_key_id = $ID ; new\n#aws_access_key_id = old\naws_secret_access_key = $KEY\t# new",
		"spelling":        "[ profile\tdefault ]\n  AWS_Access_Key_ID : \"$ID\"\n  aws_secret_access_key = '$KEY'",
		"other profiles":  "[first]\naws_access_key_id = no\n[default]\nKEYS\n[profile last]\naws_access_key_id = no\nROLE",
		"nested settings": "[default]\ns3 =\n  endpoint_url = https://127.0.0.1:1\n  role_arn = no\nKEYS",
		"unused source":   "[default]\nKEYS\nsource_profile = other\n[other]\naws_access_key_id = no\naws_secret_access_key = no",
	}, func(t *testing.T, text string) {
		a, _ := onAWS(t)
		a.change(map[string]string{"aws_config": text, "aws_access_key_id": "stale", "aws_secret_access_key": "stale", "role_arn": "stale"})
		a.wantAnswer(a.usual)
	})
}

func TestAWSSecretsThatWork(t *testing.T) {
	t.Parallel()
	each(t, map[string]map[string]string{
		"made with echo":     {"aws_access_key_id": "$ID\n", "aws_secret_access_key": " $KEY\r\n", "endpoint_url": "$URL/\n"},
		"capitals":           {"aws_access_key_id": "", "AWS_ACCESS_KEY_ID": "$ID"},
		"both spellings":     {"AWS_ACCESS_KEY_ID": "no", "Aws_Access_Key_Id": "no", "AWS_SECRET_ACCESS_KEY": "no"},
		"URL in the profile": {"aws_config": "[default]\nKEYS\nendpoint_url = $URL", "endpoint_url": "https://127.0.0.1:1"},
	}, func(t *testing.T, changes map[string]string) {
		a, _ := onAWS(t)
		a.change(changes)
		a.wantAnswer(a.usual)
	})
}

func TestAWSRoleIsAssumed(t *testing.T) {
	t.Parallel()
	const open = "arn:aws:iam::123456789012:role/open"
	type role struct {
		changes map[string]string
		roles   int
	}
	each(t, map[string]role{
		"flat keys":      {map[string]string{"role_arn": cloud.AWSRoleARN, "external_id": cloud.AWSExternalID}, 1},
		"no external ID": {map[string]string{"role_arn": open}, 1},
		"source profile": {config("[default]\nROLE\nsource_profile = user\n[profile user]\nKEYS"), 1},
		"its own source": {config("[default]\nROLE\nsource_profile = default\nKEYS"), 1},
		"chain":          {config("[default]\nROLE\nsource_profile = hop\n[profile hop]\nrole_arn = " + open + "\nsource_profile = user\n[profile user]\nKEYS"), 2},
	}, func(t *testing.T, c role) {
		a, sim := onAWS(t)
		sim.Edit(func(site *cloud.AWSSite) {
			site.Denied, site.Roles = []string{"DescribeAvailabilityZones"}, append(site.Roles, cloud.AWSRole{ARN: open})
		})
		a.change(c.changes)
		a.wantAnswer(a.usual)
		if calls := sim.Calls(); calls != c.roles+1 {
			t.Errorf("there were %d calls, want one for each of %d roles and one for zones", calls, c.roles)
		}
	})
}

func TestAWSSessionTokenIsSent(t *testing.T) {
	t.Parallel()
	a, _ := onAWS(t)
	// The user's key has none, so the simulator refuses it with one.
	a.secret["aws_session_token"] = "token"
	a.wantProblem(invalid, "AuthFailure")
}

func TestBadAWSSecrets(t *testing.T) {
	t.Parallel()
	type bad struct {
		changes map[string]string
		says    string
	}
	each(t, map[string]bad{
		"no ID":              {map[string]string{"aws_access_key_id": ""}, "aws_access_key_id is missing"},
		"blank key":          {map[string]string{"aws_secret_access_key": " \n"}, "aws_secret_access_key is missing"},
		"two lines":          {map[string]string{"aws_secret_access_key": "$KEY\nmore"}, "aws_secret_access_key contains white space"},
		"token of two lines": {map[string]string{"aws_session_token": "one\ntwo"}, "aws_session_token contains white space"},
		"no default profile": {config("[other]\nKEYS"), "default profile"},
		"no section":         {config("KEYS"), "default profile"},
		"unknown source":     {config("[default]\nROLE\nsource_profile = $KEY"), "source_profile"},
		"circle":             {config("[default]\nROLE\nsource_profile = b\n[b]\nROLE\nsource_profile = default"), "source_profile"},
		"URL with password":  {map[string]string{"endpoint_url": "https://$ID:$KEY@127.0.0.1"}, "endpoint_url is not a plain URL"},
		"no certificate":     {map[string]string{"ca.crt": "$KEY"}, "ca.crt holds no certificate"},
	}, func(t *testing.T, c bad) {
		a, _ := onAWS(t)
		a.change(c.changes)
		a.wantRefused(c.says)
	})
}

func TestBadFieldsInJSONSecrets(t *testing.T) {
	t.Parallel()
	type bad struct {
		cloud, key, field string
		value             any
		says              string
	}
	each(t, map[string]bad{
		"no subscription":    {"Azure", azureKey, "subscriptionId", nil, "lacks subscriptionId"},
		"no tenant":          {"Azure", azureKey, "tenantId", nil, "lacks tenantId"},
		"no client":          {"Azure", azureKey, "clientId", "", "lacks clientId"},
		"no secret":          {"Azure", azureKey, "clientSecret", nil, "lacks clientSecret"},
		"number":             {"Azure", azureKey, "clientSecret", 1, "not a JSON object with string values"},
		"path in the tenant": {"Azure", azureKey, "tenantId", "a/../b", "tenantId"},
		"plain sign-in":      {"Azure", azureKey, "activeDirectoryEndpointUrl", "http://127.0.0.1:1", "activeDirectoryEndpointUrl must start with https://"},
		"plain manager":      {"Azure", azureKey, "resourceManagerEndpointUrl", "http://127.0.0.1:1", "resourceManagerEndpointUrl must start with https://"},
		"no account":         {"GCP", gcpKey, "client_email", nil, "client_email"},
		"no key":             {"GCP", gcpKey, "private_key", nil, "private_key"},
		"damaged key":        {"GCP", gcpKey, "private_key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: []byte("none")})), "private_key"},
		"no type":            {"GCP", gcpKey, "type", nil, "service_account"},
		"file for a URL":     {"GCP", gcpKey, "token_uri", "file:///token", "token_uri is not a plain URL"},
	}, func(t *testing.T, c bad) {
		a := accounts[c.cloud](t)
		a.setField(c.key, c.field, c.value)
		a.wantRefused(c.says)
	})
}

func TestJSONSecretsAsEditorsLeaveThem(t *testing.T) {
	t.Parallel()
	each(t, map[string]struct{ cloud, key string }{"Azure": {"Azure", azureKey}, "GCP": {"GCP", gcpKey}}, func(t *testing.T, c struct{ cloud, key string }) {
		a := accounts[c.cloud](t)
		whole := a.secret[c.key]
		a.secret[c.key] = whole[:len(whole)-2]
		a.wantRefused(c.key, "JSON")
		a.secret[c.key] = "\ufeff" + strings.NewReplacer("clientId", "ClientID", a.server.URL+`"`, a.server.URL+`/"`).Replace(whole) + "\r\n"
		a.secret[pool.EndpointKey] = a.server.URL + "/compute/v1/"
		a.wantAnswer(a.usual)
	})
}

// trap returns a program that fails the test if it was run.
func trap(t *testing.T) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	must(t, os.WriteFile(program, []byte("#!/bin/sh\n: > \"$0.ran\"\n"), 0o700))
	t.Cleanup(func() {
		if _, err := os.Stat(program + ".ran"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("the program was run (%v)", err)
		}
	})
	return program
}

// The Secrets also have keys that work, so nothing else explains the refusal.
func TestAWSRunsNoProgramAndReadsNoFile(t *testing.T) {
	t.Parallel()
	places := map[string]map[string]string{
		"flat":                  {"NAME": "VALUE"},
		"flat beside a config":  {"NAME": "VALUE", "aws_config": "[default]\nKEYS"},
		"default profile":       config("[default]\nKEYS\nNAME = VALUE"),
		"source profile":        config("[default]\nROLE\nsource_profile = b\n[profile b]\nKEYS\nNAME=VALUE"),
		"unused profile":        config("[default]\nKEYS\n[b]\n\tNAME: VALUE"),
		"before any profile":    config("NAME = VALUE\n[default]\nKEYS"),
		"nested":                config("[default]\nKEYS\ns3 =\n  NAME = VALUE"),
		"emptied later":         config("[default]\nKEYS\nNAME = VALUE\nNAME ="),
		"after a bare CR":       config("[default]\nKEYS\nregion = a\rNAME = VALUE"),
		"after a key's newline": {"aws_secret_access_key": "$KEY\nNAME = VALUE"},
		"after another newline": {"region": "us-east-1\r\nNAME = VALUE"},
	}
	for _, setting := range []string{
		"credential_process", "Credential_PROCESS", "credential_source", "web_identity_token_file", "ca_bundle", "sso_session", "sso_start_url", "sso_role_name", "login_session",
	} {
		t.Run(setting, func(t *testing.T) {
			each(t, places, func(t *testing.T, place map[string]string) {
				a, _ := onAWS(t)
				changes := maps.Clone(place)
				changes[setting] = changes["NAME"]
				delete(changes, "NAME")
				a.change(changes, "NAME", setting, "VALUE", trap(t))
				a.wantRefused(strings.ToLower(setting)+" is not allowed", "use aws_access_key_id")
			})
		})
	}
}

func TestSeveralRefusedSettingsGiveOneMessage(t *testing.T) {
	t.Parallel()
	a, _ := onAWS(t)
	a.change(config("[default]\nKEYS\n[a]\nca_bundle = x\n[b]\nsso_session = x\n[c]\ncredential_source = x"))
	for range 10 {
		a.wantRefused("credential_source is not allowed")
	}
}

func TestAzureReadsNoFile(t *testing.T) {
	t.Parallel()
	each(t, map[string]string{"certificate": "clientCertificate", "token": "federatedTokenFile", "other case": "CLIENTcertificate"}, func(t *testing.T, field string) {
		a, _ := onAzure(t)
		a.setField(azureKey, field, trap(t))
		a.wantRefused("names a file", "use clientSecret")
	})
}

func TestGCPTakesOnlyAServiceAccountsKey(t *testing.T) {
	t.Parallel()
	type credentials struct{ kind, source string }
	each(t, map[string]credentials{
		"executable":   {"external_account", `{"executable": {"command": "PROGRAM"}}`},
		"file":         {"external_account", `{"file": "PROGRAM"}`},
		"URL":          {"external_account", `{"url": "URL/subject"}`},
		"AWS":          {"external_account", `{"environment_id": "aws1", "region_url": "URL/region", "url": "URL/keys"}`},
		"user":         {"authorized_user", "{}"},
		"workforce":    {"external_account_authorized_user", "{}"},
		"impersonated": {"impersonated_service_account", "{}"},
		"GDCH":         {"gdch_service_account", "{}"},
		"other case":   {"Service_Account", "{}"},
	}, func(t *testing.T, c credentials) {
		a, _ := onGCP(t)
		a.setField(gcpKey, "type", c.kind)
		a.setField(gcpKey, "token_url", a.server.URL+"/token")
		a.setField(gcpKey, "credential_source", json.RawMessage(strings.NewReplacer("PROGRAM", trap(t), "URL", a.server.URL).Replace(c.source)))
		a.wantRefused("is not allowed", "use a service account's key")
	})
}
