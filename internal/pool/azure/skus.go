package azure

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v8"
	"k8s.io/utils/ptr"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
)

func ask(ctx context.Context, access pool.Access, question pool.Question) (*poolv1.CloudAnswer, error) {
	web, err := access.Web("Azure")
	if err != nil {
		return nil, err
	}
	s, err := signIn(access, web, question.CloudName)
	if err != nil {
		return nil, err
	}
	// Registering a resource provider would be a write.
	client, err := armcompute.NewResourceSKUsClient(s.subscription, s.credential, &arm.ClientOptions{ClientOptions: s.options, DisableRPRegistration: true})
	if err != nil {
		return nil, err
	}
	pages := client.NewListPager(&armcompute.ResourceSKUsClientListOptions{Filter: new("location eq '" + question.Region + "'"), IncludeExtendedLocations: new("false")})
	for pages.More() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, web.Explain(err, refused)
		}
		for _, sku := range values(page.Value) {
			if is(sku.ResourceType, "virtualMachines") && is(sku.Name, question.InstanceType) && contains(sku.Locations, question.Region) {
				return describe(sku, question, s.subscription)
			}
		}
	}
	return nil, pool.Problemf(poolv1.UnsupportedConfigurationReason, "Azure has no size %s in %s: create the pool again with one that `az vm list-skus` shows", question.InstanceType, question.Region)
}

func describe(sku armcompute.ResourceSKU, question pool.Question, subscription string) (*poolv1.CloudAnswer, error) {
	answer := &poolv1.CloudAnswer{SubscriptionID: subscription}
	for _, location := range values(sku.LocationInfo) {
		if is(location.Location, question.Region) {
			answer.Zones = append(answer.Zones, values(location.Zones)...)
		}
	}
	zonal, banned := len(answer.Zones) > 0, false
	for _, restriction := range values(sku.Restrictions) {
		info := ptr.Deref(restriction.RestrictionInfo, armcompute.ResourceSKURestrictionInfo{})
		if !contains(info.Locations, question.Region) && !contains(restriction.Values, question.Region) {
			continue
		}
		banned = banned || ptr.Deref(restriction.Type, "") == armcompute.ResourceSKURestrictionsTypeLocation
		answer.Zones = slices.DeleteFunc(answer.Zones, func(zone string) bool { return contains(info.Zones, zone) })
	}
	if banned || zonal && len(answer.Zones) == 0 {
		return nil, pool.Problemf(poolv1.UnsupportedConfigurationReason, "Azure does not let this subscription have %s in %s: ask Azure for it, or create the pool again with another size", question.InstanceType, question.Region)
	}
	slices.Sort(answer.Zones)

	for _, capability := range values(sku.Capabilities) {
		switch ptr.Deref(capability.Name, "") {
		case "AcceleratedNetworkingEnabled":
			answer.AcceleratedNetworking = is(capability.Value, "True")
		case "HyperVGenerations":
			answer.HyperVGenerations = strings.Split(ptr.Deref(capability.Value, ""), ",")
		}
	}
	return answer, nil
}

// is ignores case, since Azure spells one region or size in several ways.
func is(value *string, want string) bool { return value != nil && strings.EqualFold(*value, want) }

func contains(list []*string, want string) bool {
	return slices.ContainsFunc(list, func(value *string) bool { return is(value, want) })
}

func values[T any](pointers []*T) []T {
	var list []T
	for _, pointer := range pointers {
		if pointer != nil {
			list = append(list, *pointer)
		}
	}
	return list
}

var signInCode = regexp.MustCompile(`AADSTS[0-9]+`)

func refused(err error) *pool.Problem {
	if refusal, ok := errors.AsType[*azcore.ResponseError](err); ok && refusal.StatusCode >= 300 {
		return pool.Refused("Azure", refusal.StatusCode, refusal.ErrorCode, "check subscriptionId, and that the principal may use Microsoft.Compute/skus/read there")
	}
	if refusal, ok := errors.AsType[*azidentity.AuthenticationFailedError](err); ok && refusal.RawResponse != nil {
		return pool.Refused("Azure's sign-in", refusal.RawResponse.StatusCode, signInCode.FindString(refusal.Error()), "check tenantId, clientId and clientSecret")
	}
	return nil
}
