package aws

import (
	"cmp"
	"context"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/nodeyard/nodeyard/internal/pool"
)

// The keys of a Secret. They are also the settings of a profile.
const (
	configKey    = "aws_config"
	accessKey    = "aws_access_key_id"
	secretKey    = "aws_secret_access_key"
	sessionKey   = "aws_session_token"
	roleKey      = "role_arn"
	externalKey  = "external_id"
	sourceKey    = "source_profile"
	defaultName  = "default"
	mostAttempts = 2
)

// forbidden are the settings with which the SDK would run a program, read a file or borrow the
// process's identity. It is never given them; they are refused so that nobody counts on them.
var forbidden = []string{
	"credential_process", "credential_source", "web_identity_token_file", "ca_bundle",
	"sso_session", "sso_start_url", "sso_account_id", "sso_role_name", "login_session",
}

// profile holds settings by their names.
type profile map[string]string

// configure reads neither the environment nor any file, unless the access is ambient.
func configure(ctx context.Context, access pool.Access, web *pool.Web, region string) (aws.Config, error) {
	if access.Ambient {
		settings, err := config.LoadDefaultConfig(ctx, config.WithRegion(region), config.WithRetryMaxAttempts(mostAttempts))
		if err != nil {
			return aws.Config{}, pool.BadCredentials("the manager's own AWS configuration cannot be loaded: %s", err)
		}
		if _, err := settings.Credentials.Retrieve(ctx); err != nil {
			return aws.Config{}, pool.BadCredentials("the manager has no AWS identity of its own: give it one, or name a credentials Secret")
		}
		settings.HTTPClient = web
		return assume(ctx, settings, profile{roleKey: access.RoleARN, externalKey: access.ExternalID})
	}

	chain, err := readProfiles(access)
	if err != nil {
		return aws.Config{}, err
	}
	keys, chosen := chain[0], chain[len(chain)-1]
	settings := aws.Config{
		Region: region, HTTPClient: web, RetryMaxAttempts: mostAttempts,
		Credentials: credentials.NewStaticCredentialsProvider(keys[accessKey], keys[secretKey], keys[sessionKey]),
	}
	if endpoint := cmp.Or(chosen[pool.EndpointKey], access.Value(pool.EndpointKey)); endpoint != "" {
		if err := pool.CheckEndpoint(pool.EndpointKey, endpoint); err != nil {
			return aws.Config{}, err
		}
		settings.BaseEndpoint = &endpoint
	}
	return assume(ctx, settings, chain...)
}

// assume takes on the roles that the profiles name, one after the other. The SDK's own provider
// would do so inside a call to EC2, where a refusal would be taken for EC2's.
func assume(ctx context.Context, settings aws.Config, profiles ...profile) (aws.Config, error) {
	for _, p := range profiles {
		if p[roleKey] == "" {
			continue
		}
		reply, err := sts.NewFromConfig(settings).AssumeRole(ctx, &sts.AssumeRoleInput{RoleArn: new(p[roleKey]), RoleSessionName: new("nodeyard"), ExternalId: optional(p[externalKey])})
		if problem := refusedWith(err, "check the keys, the role's ARN and external ID, and that the role allows the keys to call sts:AssumeRole"); problem != nil {
			return aws.Config{}, problem
		}
		if err != nil {
			return aws.Config{}, err
		}
		keys := reply.Credentials
		if keys == nil {
			return aws.Config{}, pool.ErrUnusable
		}
		settings.Credentials = credentials.NewStaticCredentialsProvider(aws.ToString(keys.AccessKeyId), aws.ToString(keys.SecretAccessKey), aws.ToString(keys.SessionToken))
	}
	return settings, nil
}

// readProfiles returns the way from the profile that has the keys to the default one.
func readProfiles(access pool.Access) ([]profile, error) {
	flat := profile{}
	// Of two spellings, the lower case comes last and wins.
	for _, key := range slices.Sorted(maps.Keys(access.Secret)) {
		flat[strings.ToLower(key)] = access.Value(key)
	}
	if name := firstForbidden(flat); name != "" {
		return nil, pool.BadCredentials("%s is not allowed, because a Secret may not make the manager run a program, read a file or use its own identity: use %s and %s", name, accessKey, secretKey)
	}
	profiles := map[string]profile{defaultName: flat}
	if text := flat[configKey]; text != "" {
		profiles = parseConfig(text)
	}
	chain, err := followSources(profiles)
	if err != nil {
		return nil, err
	}
	for _, key := range []string{accessKey, secretKey, sessionKey} {
		switch value := chain[0][key]; {
		case value == "" && key != sessionKey:
			return nil, pool.BadCredentials("%s is missing: set %s and %s, in the Secret or in the default profile of its %s", key, accessKey, secretKey, configKey)
		case strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' }):
			return nil, pool.BadCredentials("%s contains white space or several lines: give only the key", key)
		}
	}
	return chain, nil
}

// firstForbidden looks into every value, because Hive makes each key a line of a configuration file.
func firstForbidden(flat profile) string {
	used := map[string]bool{}
	for key, value := range flat {
		used[key] = used[key] || value != ""
		for _, line := range lines(value) {
			name, setting, _ := splitSetting(line)
			used[name] = used[name] || setting != ""
		}
	}
	if i := slices.IndexFunc(forbidden, func(name string) bool { return used[name] }); i >= 0 {
		return forbidden[i]
	}
	return ""
}

// followSources ends, as the SDK does, at the first source that has keys, whatever role that names.
func followSources(profiles map[string]profile) ([]profile, error) {
	chain := []profile{profiles[defaultName]}
	for chain[0][roleKey] != "" && chain[0][sourceKey] != "" {
		source := profiles[chain[0][sourceKey]]
		if source == nil || len(chain) > len(profiles) {
			return nil, pool.BadCredentials("%s does not refer to a profile with keys: correct it in %s", sourceKey, configKey)
		}
		if source[accessKey] != "" {
			source = profile{accessKey: source[accessKey], secretKey: source[secretKey], sessionKey: source[sessionKey]}
		}
		chain = slices.Insert(chain, 0, source)
	}
	return chain, nil
}

// parseConfig reads a shared configuration file. The SDK's own reader takes only paths, and keys
// are never written to one.
func parseConfig(text string) map[string]profile {
	profiles, current := map[string]profile{}, profile{}
	// What is indented below a setting without a value, such as s3, belongs to that one.
	parentIndent := math.MaxInt
	for _, line := range lines(text) {
		if section, opens := strings.CutPrefix(strings.TrimSpace(line), "["); opens {
			section, _, _ = strings.Cut(section, "]")
			name := strings.TrimPrefix(strings.Join(strings.Fields(section), " "), "profile ")
			if profiles[name] == nil {
				profiles[name] = profile{}
			}
			current, parentIndent = profiles[name], math.MaxInt
			continue
		}
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		if name, value, ok := splitSetting(line); ok && indent <= parentIndent {
			if current[name], parentIndent = value, math.MaxInt; value == "" {
				parentIndent = indent
			}
		}
	}
	return profiles
}

var comment = regexp.MustCompile(`(^|[ \t])[#;].*`)

// lines leaves out comments.
func lines(text string) []string {
	all := strings.FieldsFunc(strings.TrimPrefix(text, "\ufeff"), func(r rune) bool { return r == '\n' || r == '\r' })
	for i, line := range all {
		all[i] = comment.ReplaceAllString(line, "")
	}
	return all
}

func splitSetting(line string) (name, value string, ok bool) {
	i := strings.IndexAny(line, "=:")
	if i < 0 {
		return "", "", false
	}
	return strings.ToLower(strings.TrimSpace(line[:i])), strings.Trim(line[i+1:], " \t\"'"), true
}
