package azure

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v8"
	msalerrors "github.com/AzureAD/microsoft-authentication-library-for-go/apps/errors"
	"k8s.io/utils/ptr"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
)

func ask(ctx context.Context, access pool.Access, question pool.Question) (*poolv1.CloudAnswer, error) {
	return access.Ask(ctx, "Azure", refused, func(web *pool.Web) (*poolv1.CloudAnswer, error) {
		s, err := signIn(ctx, access, web, question.CloudName)
		if err != nil {
			return nil, err
		}
		return findSize(ctx, s, web, question)
	})
}

func findSize(ctx context.Context, s session, web *pool.Web, question pool.Question) (*poolv1.CloudAnswer, error) {
	client, err := armcompute.NewResourceSKUsClient(s.subscription, s, &arm.ClientOptions{
		ClientOptions: policy.ClientOptions{Cloud: s.endpoints, Transport: web, Retry: policy.RetryOptions{MaxRetries: 1}},
		// Registering a resource provider would be a write.
		DisableRPRegistration: true,
	})
	if err != nil {
		return nil, err
	}
	pages := client.NewListPager(&armcompute.ResourceSKUsClientListOptions{Filter: new("location eq '" + question.Region + "'"), IncludeExtendedLocations: new("false")})
	for pages.More() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		if page.Value == nil {
			return nil, pool.ErrUnusable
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
	answer.Zones = pool.SortedZones(answer.Zones)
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
		return nil, pool.Problemf(poolv1.UnsupportedConfigurationReason, "Azure does not let this subscription use %s in %s: ask Azure for access, or create the pool again with another size", question.InstanceType, question.Region)
	}

	for _, capability := range values(sku.Capabilities) {
		switch ptr.Deref(capability.Name, "") {
		case "AcceleratedNetworkingEnabled":
			answer.AcceleratedNetworking = is(capability.Value, "True")
		case "HyperVGenerations":
			answer.HyperVGenerations = slices.Collect(strings.FieldsSeq(strings.ReplaceAll(ptr.Deref(capability.Value, ""), ",", " ")))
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

func refused(err error) *pool.Problem {
	if refusal, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return pool.Refused("Azure", refusal.StatusCode, refusal.ErrorCode, "check subscriptionId, and that the principal may use Microsoft.Compute/skus/read there")
	}
	if refusal, ok := errors.AsType[msalerrors.CallErr](err); ok && refusal.Resp != nil {
		return refusedSignIn(refusal.Resp.StatusCode, refusal, "check tenantId, clientId and clientSecret")
	}
	return nil
}
