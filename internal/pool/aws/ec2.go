package aws

import (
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
	"github.com/nodeyard/nodeyard/internal/backend"
	"github.com/nodeyard/nodeyard/internal/pool"
)

func ask(ctx context.Context, access pool.Access, question pool.Question) (*poolv1.CloudAnswer, error) {
	web, err := access.Web("AWS")
	if err != nil {
		return nil, err
	}
	settings, err := configure(ctx, access, web, question.Region)
	if err != nil {
		return nil, err
	}
	client, answer := ec2.NewFromConfig(settings), &poolv1.CloudAnswer{}
	if len(question.Subnets) > 0 {
		answer.Subnets, err = privateSubnets(ctx, client, question)
	} else {
		answer.Zones, err = zones(ctx, client, question.Region)
	}
	if err != nil {
		return nil, web.Explain(err, refused)
	}
	return answer, nil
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
	var names []string
	for _, zone := range reply.AvailabilityZones {
		names = append(names, aws.ToString(zone.ZoneName))
	}
	slices.Sort(names)
	return names, nil
}

// privateSubnets returns one for each zone. If the pool lists just one for each, it is taken as it is.
func privateSubnets(ctx context.Context, client *ec2.Client, question pool.Question) ([]poolv1.Subnet, error) {
	var subnets []types.Subnet
	for pages := ec2.NewDescribeSubnetsPaginator(client, &ec2.DescribeSubnetsInput{SubnetIds: question.Subnets}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if refusal, ok := errors.AsType[smithy.APIError](err); ok && strings.HasPrefix(refusal.ErrorCode(), "InvalidSubnet") {
			return nil, pool.Problemf(poolv1.SubnetsNotFoundReason, "AWS does not find spec.platform.aws.subnets in %s (%s): correct them", question.Region, backend.OneLine(refusal.ErrorMessage()))
		}
		if err != nil {
			return nil, err
		}
		subnets = append(subnets, page.Subnets...)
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
		found := poolv1.Subnet{ID: aws.ToString(subnet.SubnetId), Zone: aws.ToString(subnet.AvailabilityZone), VPC: aws.ToString(subnet.VpcId)}
		if i := slices.IndexFunc(chosen, func(other poolv1.Subnet) bool { return other.Zone == found.Zone }); i >= 0 {
			return nil, pool.Problemf(poolv1.MoreThanOneSubnetForZoneReason, "subnets %s and %s are both for machines in zone %s: list one private subnet for each zone",
				min(chosen[i].ID, found.ID), max(chosen[i].ID, found.ID), found.Zone)
		}
		chosen = append(chosen, found)
	}
	for _, zone := range question.Zones {
		if !slices.ContainsFunc(chosen, func(subnet poolv1.Subnet) bool { return subnet.Zone == zone }) {
			return nil, noSubnet(zone)
		}
	}
	slices.SortFunc(chosen, func(a, b poolv1.Subnet) int { return strings.Compare(a.Zone, b.Zone) })
	return chosen, nil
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
	response, answered := errors.AsType[*smithyhttp.ResponseError](err)
	if !answered || response.HTTPStatusCode() < 300 {
		return nil
	}
	var code string
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		code = refusal.ErrorCode()
	}
	return pool.Refused("AWS", response.HTTPStatusCode(), code,
		"check the keys and any role, and that they may call ec2:DescribeAvailabilityZones, ec2:DescribeSubnets and ec2:DescribeRouteTables")
}
