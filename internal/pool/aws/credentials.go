package aws

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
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
var forbidden = []string{"credential_process", "credential_source", "web_identity_token_file", "ca_bundle", "sso_session", "sso_start_url", "login_session"}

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
		return assume(settings, access.RoleARN, access.ExternalID), nil
	}

	chosen, keys, err := readProfile(access)
	if err != nil {
		return aws.Config{}, err
	}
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
	return assume(settings, chosen[roleKey], chosen[externalKey]), nil
}

func assume(settings aws.Config, role, externalID string) aws.Config {
	if role != "" {
		settings.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(settings), role, func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName, o.ExternalID = "nodeyard", optional(externalID)
		}))
	}
	return settings
}

// readProfile returns the default profile, and the one that has its keys.
func readProfile(access pool.Access) (chosen, keys profile, err error) {
	flat := profile{}
	for key := range access.Secret {
		flat[strings.ToLower(key)] = access.Value(key)
	}
	profiles := map[string]profile{defaultName: flat}
	if text := flat[configKey]; text != "" {
		profiles = parseConfig(text)
	}
	for _, settings := range append(slices.Collect(maps.Values(profiles)), flat) {
		if i := slices.IndexFunc(forbidden, func(key string) bool { return settings[key] != "" }); i >= 0 {
			return nil, nil, pool.BadCredentials("%s is refused, since the manager runs no program, reads no file and lends no identity for a Secret: use %s and %s", forbidden[i], accessKey, secretKey)
		}
	}
	chosen = profiles[defaultName]
	keys = profiles[cmp.Or(chosen[sourceKey], defaultName)]
	for _, key := range []string{accessKey, secretKey} {
		switch {
		case keys[key] == "":
			return nil, nil, pool.BadCredentials("%s is missing: set %s and %s, in the Secret or in the default profile of its %s", key, accessKey, secretKey, configKey)
		case strings.ContainsAny(keys[key], " \t\r\n"):
			return nil, nil, pool.BadCredentials("%s has white space or several lines in it: give the key alone", key)
		}
	}
	return chosen, keys, nil
}

// parseConfig reads a shared configuration file. The SDK's own reader takes only paths, and keys
// are never written to one.
func parseConfig(text string) map[string]profile {
	profiles := map[string]profile{}
	current := profile{}
	profiles[""] = current
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		for _, comment := range []string{" #", " ;", "\t#", "\t;"} {
			line, _, _ = strings.Cut(line, comment)
		}
		line = strings.TrimSpace(line)
		if section, opens := strings.CutPrefix(line, "["); opens {
			name := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(strings.TrimSuffix(section, "]")), "profile "))
			if profiles[name] == nil {
				profiles[name] = profile{}
			}
			current = profiles[name]
		} else if i := strings.IndexAny(line, "=:"); i > 0 {
			current[strings.ToLower(strings.TrimSpace(line[:i]))] = strings.Trim(line[i+1:], " \t\"'")
		}
	}
	return profiles
}
