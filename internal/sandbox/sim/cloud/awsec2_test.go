package cloud_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/nodeyard/nodeyard/internal/sandbox/sim/cloud"
)

const (
	subnetsCall = ec2Call + "DescribeSubnets"
	tablesCall  = ec2Call + "DescribeRouteTables"
	inVPC       = "&Filter.1.Name=vpc-id&Filter.1.Value.1=" + cloud.AWSVPC
)

func callEC2(t *testing.T, a *cloud.AWS, form string) response {
	t.Helper()
	return send(t, a, userOf(a, "ec2").post(form))
}

func TestAWSZones(t *testing.T) {
	a := cloud.NewAWS()
	const ordinary = "&Filter.1.Name=zone-type&Filter.1.Value.1=availability-zone"
	for params, want := range map[string]string{
		"":       "us-east-1-bos-1a us-east-1c us-east-1e us-east-1a us-east-1b",
		ordinary: "us-east-1c us-east-1e us-east-1a us-east-1b",
		ordinary + "&Filter.2.Name=state&Filter.2.Value.1=available":         "us-east-1c us-east-1a us-east-1b",
		"&Filter.1.Name=region-name&Filter.1.Value.1=us-west-2":              "",
		"&Filter.1.Name=opt-in-status&Filter.1.Value.1=opted-in":             "us-east-1-bos-1a",
		"&Filter.1.Name=zone-name&Filter.1.Value.1=*1b&Filter.1.Value.2=*1c": "us-east-1c us-east-1b",
		"&Filter.1.Name=state&Filter.1.Value.1=Available":                    "",
		"&ZoneName.1=us-east-1b&AllAvailabilityZones=true":                   "us-east-1b",
	} {
		equal(t, params, callEC2(t, a, zonesCall+params).expect(200).element("zoneName"), want)
	}
}

func TestAWSShowsTheRegionThatWasSignedFor(t *testing.T) {
	a := cloud.NewAWS()
	west := userOf(a, "ec2")
	west.region = "us-west-2"
	equal(t, "zones", send(t, a, west.post(zonesCall)).expect(200).element("zoneName"), "us-west-2b us-west-2a")
	send(t, a, west.post(subnetsCall+"&SubnetId.1=subnet-private-1a")).expect(400, "InvalidSubnetID.NotFound")
	send(t, a, west.post(tablesCall)).expect(200, "<routeTableSet></routeTableSet>")
}

func TestAWSSubnets(t *testing.T) {
	a := cloud.NewAWS()
	got := callEC2(t, a, subnetsCall+"&SubnetId.1=subnet-private-1a&SubnetId.2=subnet-public-1a&SubnetId.3=subnet-public-1c").expect(200)
	equal(t, "subnets, in one page", got.element("subnetId"), "subnet-public-1c subnet-public-1a subnet-private-1a")
	equal(t, "zones", got.element("availabilityZone"), "us-east-1c us-east-1a us-east-1a")
	equal(t, "tags", got.element("key"), "kubernetes.io/role/elb kubernetes.io/role/internal-elb")

	for _, filter := range []string{"tag-key&Filter.1.Value.1=kubernetes.io/role/elb", "tag:kubernetes.io/role/elb&Filter.1.Value.1=1"} {
		equal(t, filter, callEC2(t, a, subnetsCall+"&Filter.1.Name="+filter).expect(200).element("subnetId"), "subnet-public-1c")
	}
	callEC2(t, a, subnetsCall+inVPC).expect(200, "<nextToken>")
	callEC2(t, a, subnetsCall+"&SubnetId.1=subnet-a&SubnetId.2=subnet-public-1a&SubnetId.3=subnet-b").
		expect(400, "<Response><Errors><Error><Code>InvalidSubnetID.NotFound</Code>", "subnet-a,subnet-b")
}

func TestAWSRouteTablesHaveTheGatewayOnTheLastPage(t *testing.T) {
	a := cloud.NewAWS()
	var pages []string
	var last response
	for token := ""; len(pages) == 0 || token != ""; token = last.element("nextToken") {
		last = callEC2(t, a, tablesCall+inVPC+"&NextToken="+url.QueryEscape(token)).expect(200)
		pages = append(pages, last.element("subnetId")+" via "+last.all(`Id>((?:igw|vgw|nat)-[^<]*)`))
	}
	equal(t, "pages", strings.Join(pages, "\n"), `subnet-private-1a subnet-private-1b via nat-1a nat-1b
subnet-private-1c subnet-public-1c via vgw-sandbox vgw-sandbox
subnet-public-1a via igw-sandbox igw-sandbox`)
	last.expect(200, "<routeTableId>rtb-main</routeTableId><main>true</main>")

	mains := callEC2(t, a, tablesCall+"&Filter.1.Name=association.main&Filter.1.Value.1=true").expect(200)
	equal(t, "VPCs of main tables", mains.element("vpcId"), "vpc-other "+cloud.AWSVPC)
}

func TestAWSPageTokens(t *testing.T) {
	a := cloud.NewAWS()
	next := "&NextToken=" + url.QueryEscape(callEC2(t, a, tablesCall+inVPC).element("nextToken"))
	callEC2(t, a, tablesCall+next).expect(400, "InvalidPaginationToken")
	callEC2(t, a, subnetsCall+inVPC+next).expect(400, "InvalidPaginationToken")

	a.Edit(func(s *cloud.AWSSite) { s.PageSize = 0 })
	equal(t, "tables", strings.Count(callEC2(t, a, tablesCall).element("vpcId"), "vpc-"), 7)
	equal(t, "tables with MaxResults", strings.Count(callEC2(t, a, tablesCall+"&MaxResults=5").element("vpcId"), "vpc-"), 5)

	a.Edit(func(s *cloud.AWSSite) { s.RouteTables = nil })
	callEC2(t, a, tablesCall+inVPC+next).expect(200, "<routeTableSet></routeTableSet>")
}

func TestAWSIsStrict(t *testing.T) {
	a := cloud.NewAWS()
	for _, c := range []struct {
		form   string
		status int
		code   string
	}{
		{zonesCall + "&Filter.1.Name=region&Filter.1.Value.1=us-east-1", 400, "InvalidParameterValue"},
		{zonesCall + "&Filter.1.Name=tag-key&Filter.1.Value.1=a", 400, "InvalidParameterValue"},
		{zonesCall + "&ZoneName.1=us-west-2a", 400, "InvalidParameterValue"},
		{zonesCall + "&MaxResults=5", 400, "UnknownParameter"},
		{zonesCall + "&DryRun=true", 412, "DryRunOperation"},
		{subnetsCall + "&SubnetIds.1=subnet-public-1a", 400, "UnknownParameter"},
		{subnetsCall + "&SubnetId.1=subnet-public-1a&MaxResults=5", 400, "InvalidParameterCombination"},
		{tablesCall + "&MaxResults=4", 400, "InvalidParameterValue"},
		{tablesCall + "&MaxResults=101", 400, "InvalidParameterValue"},
		{tablesCall + "&NextToken=2", 400, "InvalidPaginationToken"},
		{tablesCall + "&RouteTableId.1=rtb-a", 400, "InvalidRouteTableID.NotFound"},
		{"Action=DescribeSubnets&Version=2099-01-01", 400, "NoSuchVersion"},
		{"Version=2016-11-15", 400, "MissingAction"},
		{ec2Call + "DeleteSubnet", 403, "UnauthorizedOperation"},
	} {
		equal(t, c.form, callEC2(t, a, c.form).expect(c.status).element("Code"), c.code)
	}
}

func TestAWSOutage(t *testing.T) {
	a := cloud.NewAWS()
	a.SetDown(true)
	callEC2(t, a, zonesCall).expect(503, "<Errors><Error><Code>Unavailable<")
	send(t, a, userOf(a, "sts").post(assumeRole+externalID)).expect(503, "<Type>Receiver</Type><Code>ServiceUnavailable<")
	a.SetDown(false)
	callEC2(t, a, zonesCall).expect(200)
	equal(t, "calls", a.Calls(), 3)
	equal(t, "violations", len(a.Violations()), 0)
}
