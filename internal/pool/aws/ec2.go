package aws

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
)

func ask(ctx context.Context, access pool.Access, question pool.Question) (*poolv1.CloudAnswer, error) {
	return access.Ask(ctx, "AWS", refused, func(web *pool.Web) (*poolv1.CloudAnswer, error) {
		settings, err := configure(ctx, access, web, question.Region)
		if err != nil {
			return nil, err
		}
		client, answer := ec2.NewFromConfig(settings), &poolv1.CloudAnswer{}
		if len(question.Subnets) > 0 {
			answer.Subnets, err = privateSubnets(ctx, client, question)
		} else if answer.Zones, err = zones(ctx, client, question.Region); err == nil && len(question.SubnetNames) > 0 {
			answer.Subnets, err = namedSubnets(ctx, client, question.SubnetNames)
		}
		return answer, err
	})
}

func filter(name string, values ...string) types.Filter {
	return types.Filter{Name: &name, Values: values}
}

// zones leaves out Local and Wavelength Zones. The call has no pages.
func zones(ctx context.Context, client *ec2.Client, region string) ([]string, error) {
	reply, err := client.DescribeAvailabilityZones(ctx, &ec2.DescribeAvailabilityZonesInput{
		Filters: []types.Filter{filter("region-name", region), filter("zone-type", "availability-zone"), filter("state", "available")},
	})
	if err != nil {
		return nil, err
	}
	// The SDK takes any body for a reply, but EC2 sends a list even if it is empty.
	if reply.AvailabilityZones == nil {
		return nil, pool.ErrUnusable
	}
	var names []string
	for _, zone := range reply.AvailabilityZones {
		names = append(names, aws.ToString(zone.ZoneName))
	}
	return pool.SortedZones(names), nil
}

// privateSubnets returns one for each zone. If the pool lists just one for each, it is taken as it is.
func privateSubnets(ctx context.Context, client *ec2.Client, question pool.Question) ([]poolv1.Subnet, error) {
	subnets, err := listedSubnets(ctx, client, question)
	if err != nil {
		return nil, err
	}
	if len(question.Subnets) > len(question.Zones) && len(subnets) > 0 {
		tables, err := routeTables(ctx, client, subnets)
		if err != nil {
			return nil, err
		}
		subnets = slices.DeleteFunc(subnets, func(subnet types.Subnet) bool { return isPublic(subnet, tables) })
	}

	var chosen []poolv1.Subnet
	for _, subnet := range subnets {
		found := summarize(subnet)
		if i := slices.IndexFunc(chosen, func(other poolv1.Subnet) bool { return other.Zone == found.Zone }); i >= 0 {
			return nil, pool.Problemf(poolv1.MoreThanOneSubnetForZoneReason, "subnets %s and %s are both for machines in zone %s: list one private subnet for each zone",
				chosen[i].ID, found.ID, found.Zone)
		}
		chosen = append(chosen, found)
	}
	for _, zone := range question.Zones {
		if !slices.ContainsFunc(chosen, func(subnet poolv1.Subnet) bool { return subnet.Zone == zone }) {
			return nil, noSubnet(zone)
		}
	}
	return chosen, nil
}

func listedSubnets(ctx context.Context, client *ec2.Client, question pool.Question) ([]types.Subnet, error) {
	subnets, err := describeSubnets(ctx, client, &ec2.DescribeSubnetsInput{SubnetIds: question.Subnets})
	if refusal, ok := errors.AsType[smithy.APIError](err); ok && strings.HasPrefix(refusal.ErrorCode(), "InvalidSubnet") {
		return nil, notFound(question, refusal.ErrorMessage())
	}
	return slices.DeleteFunc(subnets, func(subnet types.Subnet) bool {
		return !slices.Contains(question.Subnets, aws.ToString(subnet.SubnetId))
	}), err
}

// namedSubnets only narrows the zones, so keys that may not see subnets do without.
func namedSubnets(ctx context.Context, client *ec2.Client, patterns []string) ([]poolv1.Subnet, error) {
	subnets, err := describeSubnets(ctx, client, &ec2.DescribeSubnetsInput{Filters: []types.Filter{filter("tag:Name", patterns...)}})
	if refusal := refused(err); refusal != nil && refusal.Reason == poolv1.CredentialsInvalidReason {
		return nil, nil
	}
	var found []poolv1.Subnet
	for _, subnet := range subnets {
		found = append(found, summarize(subnet))
	}
	return found, err
}

func summarize(subnet types.Subnet) poolv1.Subnet {
	return poolv1.Subnet{ID: aws.ToString(subnet.SubnetId), Zone: aws.ToString(subnet.AvailabilityZone), VPC: aws.ToString(subnet.VpcId)}
}

// describeSubnets sorts by zone and ID, since EC2 promises no order.
func describeSubnets(ctx context.Context, client *ec2.Client, input *ec2.DescribeSubnetsInput) ([]types.Subnet, error) {
	var subnets []types.Subnet
	for pages := ec2.NewDescribeSubnetsPaginator(client, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		if page.Subnets == nil {
			return nil, pool.ErrUnusable
		}
		subnets = append(subnets, page.Subnets...)
	}
	slices.SortFunc(subnets, func(a, b types.Subnet) int {
		return cmp.Or(strings.Compare(aws.ToString(a.AvailabilityZone), aws.ToString(b.AvailabilityZone)), strings.Compare(aws.ToString(a.SubnetId), aws.ToString(b.SubnetId)))
	})
	return subnets, nil
}

// notFound takes from EC2's message only which of the pool's subnets it names.
func notFound(question pool.Question, message string) *pool.Problem {
	words := strings.FieldsFunc(message, func(r rune) bool { return strings.ContainsRune(` ,.'"[]{}`, r) })
	missing := slices.DeleteFunc(slices.Clone(question.Subnets), func(id string) bool { return !slices.Contains(words, id) })
	return pool.Problemf(poolv1.SubnetsNotFoundReason, "AWS does not find %s in %s: correct spec.platform.aws.subnets", cmp.Or(strings.Join(missing, ", "), "a subnet"), question.Region)
}

func routeTables(ctx context.Context, client *ec2.Client, subnets []types.Subnet) ([]types.RouteTable, error) {
	var vpcs []string
	for _, subnet := range subnets {
		if vpc := aws.ToString(subnet.VpcId); !slices.Contains(vpcs, vpc) {
			vpcs = append(vpcs, vpc)
		}
	}
	var tables []types.RouteTable
	for pages := ec2.NewDescribeRouteTablesPaginator(client, &ec2.DescribeRouteTablesInput{Filters: []types.Filter{filter("vpc-id", vpcs...)}}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		if page.RouteTables == nil {
			return nil, pool.ErrUnusable
		}
		tables = append(tables, page.RouteTables...)
	}
	return tables, nil
}

// isPublic goes by the tag for public load balancers, or by a route to an internet gateway. A
// subnet without a route table of its own has the main one of its VPC.
func isPublic(subnet types.Subnet, tables []types.RouteTable) bool {
	if slices.ContainsFunc(subnet.Tags, func(tag types.Tag) bool {
		return aws.ToString(tag.Key) == "kubernetes.io/role/elb" && (aws.ToString(tag.Value) == "" || aws.ToString(tag.Value) == "1")
	}) {
		return true
	}
	var own, main []types.Route
	hasOwn := false
	for _, table := range tables {
		for _, association := range table.Associations {
			if aws.ToString(association.SubnetId) == aws.ToString(subnet.SubnetId) {
				own, hasOwn = table.Routes, true
			} else if aws.ToBool(association.Main) && aws.ToString(table.VpcId) == aws.ToString(subnet.VpcId) {
				main = table.Routes
			}
		}
	}
	if !hasOwn {
		own = main
	}
	return slices.ContainsFunc(own, func(route types.Route) bool { return strings.HasPrefix(aws.ToString(route.GatewayId), "igw") })
}

func refused(err error) *pool.Problem {
	return refusedWith(err, "check the keys and any role, and that they may call ec2:DescribeAvailabilityZones, ec2:DescribeSubnets and ec2:DescribeRouteTables")
}

func refusedWith(err error, remedy string) *pool.Problem {
	response, answered := errors.AsType[*smithyhttp.ResponseError](err)
	if !answered {
		return nil
	}
	var code string
	// UnknownError is the SDK's word for a reply that has no code.
	if refusal, ok := errors.AsType[smithy.APIError](err); ok && refusal.ErrorCode() != "UnknownError" {
		code = refusal.ErrorCode()
	}
	return pool.Refused("AWS", response.HTTPStatusCode(), code, remedy)
}
