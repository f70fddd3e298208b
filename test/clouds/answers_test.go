//nolint:thelper // What each is given is the body of a test.
package clouds_test

import (
	"net/http"
	"slices"
	"testing"

	poolv1 "github.com/nodeyard/nodeyard/api/pool/v1beta1"
	"github.com/nodeyard/nodeyard/internal/pool"
	"github.com/nodeyard/nodeyard/internal/sandbox/sim/cloud"
)

// The default sites list zones out of order, and have Local Zones, zones that are down, disks that
// are named like sizes, and europe-west10.
func TestZonesAreUsableAndSorted(t *testing.T) {
	t.Parallel()
	each(t, map[string]int{"one page": 0, "pages of one": 1, "pages of two": 2}, func(t *testing.T, size int) {
		onAWS, aws := onAWS(t)
		onAzure, azure := onAzure(t)
		onGCP, gcp := onGCP(t)
		aws.Edit(func(site *cloud.AWSSite) { site.PageSize = size })
		azure.Edit(func(site *cloud.AzureSite) { site.PageSize = size })
		gcp.Edit(func(site *cloud.GCPSite) { site.PageSize = size })
		for _, a := range []*account{onAWS, onAzure, onGCP} {
			a.wantAnswer(a.usual)
		}
	})
}

func TestZonesAreThoseOfTheRegion(t *testing.T) {
	t.Parallel()
	type region struct {
		cloud, name string
		zones       []string
	}
	each(t, map[string]region{
		"another on AWS":      {"AWS", "us-west-2", []string{"us-west-2a", "us-west-2b"}},
		"an empty one on AWS": {"AWS", "ap-south-1", nil},
		"a longer name":       {"GCP", "europe-west10", []string{"europe-west10-a", "europe-west10-b", "europe-west10-c"}},
		"the end of a name":   {"GCP", "west1", nil},
	}, func(t *testing.T, c region) {
		a := accounts[c.cloud](t)
		a.question.Region = c.name
		a.wantAnswer(poolv1.CloudAnswer{Zones: c.zones})
	})
}

func TestAWSKeysThatMayNotSeeSubnetsStillGetZones(t *testing.T) {
	t.Parallel()
	a, sim := onAWS(t)
	sim.Edit(func(site *cloud.AWSSite) { site.Denied = []string{"DescribeSubnets"} })
	a.question.SubnetNames = []string{"c-private-*"}
	a.wantAnswer(a.usual)
	a.intercept("DescribeSubnets", replyWith(http.StatusServiceUnavailable, ""))
	a.wantProblem(poolv1.CloudUnreachableReason)
}

func TestGCPThatIgnoresTheFilter(t *testing.T) {
	t.Parallel()
	a, sim := onGCP(t)
	a.intercept("/zones", func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		query.Del("filter")
		r.URL.RawQuery = query.Encode()
		sim.ServeHTTP(w, r)
	})
	a.wantAnswer(a.usual)
	if calls := sim.Calls(); calls != 7 {
		t.Errorf("there were %d calls, want one to sign in and six for the pages of all eleven zones", calls)
	}
}

func TestAzureSizes(t *testing.T) {
	t.Parallel()
	type size struct {
		region, name       string
		zones, generations []string
		accelerated        bool
		refusal            string
	}
	all, both := []string{"1", "2", "3"}, []string{"V1", "V2"}
	each(t, map[string]size{
		"region without zones": {region: cloud.AzureRegionWithoutZones, name: "Standard_D4s_v3", generations: both, accelerated: true},
		"restricted zone":      {region: cloud.AzureRegion, name: "Standard_NC4as_T4_v3", zones: all[:2], generations: both, accelerated: true},
		"other case":           {region: "CENTRALUS", name: "standard_d8S_V3", zones: all, generations: both, accelerated: true},
		"old size":             {region: cloud.AzureRegion, name: "Standard_A4_v2", zones: all, generations: both[:1]},
		"no capabilities":      {region: cloud.AzureRegion, name: "Bare", zones: all},
		"restricted location":  {region: cloud.AzureRegion, name: "Standard_M128s", refusal: "does not let this subscription use Standard_M128s in centralus"},
		"all zones restricted": {region: cloud.AzureRegion, name: "Scarce", refusal: "does not let this subscription use Scarce in centralus"},
		"unknown size":         {region: cloud.AzureRegion, name: "Standard_D4s", refusal: "no size Standard_D4s in centralus"},
		"only a namesake":      {region: cloud.AzureRegionWithoutZones, name: "Standard_A4_v2", refusal: "no size Standard_A4_v2"},
		"unknown region":       {region: "nowhere", name: "Standard_D4s_v3", refusal: "no size Standard_D4s_v3 in nowhere"},
	}, func(t *testing.T, c size) {
		a, sim := onAzure(t)
		sim.Edit(func(site *cloud.AzureSite) {
			site.SKUs = append(site.SKUs,
				cloud.AzureSKU{ResourceType: cloud.AzureVirtualMachines, Name: "Bare", Location: cloud.AzureRegion, Zones: all},
				cloud.AzureSKU{ResourceType: cloud.AzureVirtualMachines, Name: "Scarce", Location: cloud.AzureRegion, Zones: all, RestrictedZones: all})
		})
		a.question = pool.Question{Region: c.region, InstanceType: c.name}
		if c.refusal != "" {
			a.wantProblem(unsupported, c.refusal, "create the pool again")
			return
		}
		a.wantAnswer(poolv1.CloudAnswer{Zones: c.zones, SubscriptionID: a.usual.SubscriptionID, AcceleratedNetworking: c.accelerated, HyperVGenerations: c.generations})
	})
}

// subnets asks about the default site's. Zones are letters, and subnets lack their prefix.
func subnets(zones string, ids ...string) pool.Question {
	question := pool.Question{Region: cloud.AWSRegion}
	for _, letter := range zones {
		question.Zones = append(question.Zones, cloud.AWSRegion+string(letter))
	}
	for _, id := range ids {
		question.Subnets = append(question.Subnets, "subnet-"+id)
	}
	return question
}

func chosen(ids ...string) (answer poolv1.CloudAnswer) {
	for _, id := range ids {
		answer.Subnets = append(answer.Subnets, poolv1.Subnet{ID: "subnet-" + id, Zone: cloud.AWSRegion + id[len(id)-1:], VPC: cloud.AWSVPC})
	}
	return answer
}

var allSubnets = subnets("abc", "public-1a", "public-1b", "public-1c", "private-1c", "private-1b", "private-1a")

func TestOneSubnetForEachZoneIsTakenAsItIs(t *testing.T) {
	t.Parallel()
	a, sim := onAWS(t)
	sim.Edit(func(site *cloud.AWSSite) { site.Denied = []string{"DescribeRouteTables", "DescribeAvailabilityZones"} })
	a.question = subnets("cab", "private-1c", "public-1a", "private-1b")
	a.wantAnswer(chosen("public-1a", "private-1b", "private-1c"))
}

// One is public by its own table, one by the main table, and one by its tag.
func TestPublicSubnetsAreDropped(t *testing.T) {
	t.Parallel()
	tag := func(value string) func(*cloud.AWSSite) {
		return func(site *cloud.AWSSite) { site.Subnets[0].Tags["kubernetes.io/role/elb"] = value }
	}
	each(t, map[string]func(*cloud.AWSSite){
		"tag of 1":         tag("1"),
		"empty tag":        tag(""),
		"pages of one":     func(site *cloud.AWSSite) { site.PageSize = 1 },
		"main table first": func(site *cloud.AWSSite) { slices.Reverse(site.RouteTables) },
		"private subnet in another VPC's main table": func(site *cloud.AWSSite) {
			site.RouteTables = slices.DeleteFunc(site.RouteTables, func(table cloud.AWSRouteTable) bool { return table.ID == "rtb-private-1b" })
			site.Subnets[1].VPC = "vpc-other"
		},
	}, func(t *testing.T, edit func(*cloud.AWSSite)) {
		a, sim := onAWS(t)
		want := chosen("private-1a", "private-1b", "private-1c")
		sim.Edit(func(site *cloud.AWSSite) {
			edit(site)
			want.Subnets[1].VPC = site.Subnets[1].VPC
		})
		a.question = allSubnets
		a.wantAnswer(want)
	})
}

func TestSubnetsThatDoNotFit(t *testing.T) {
	t.Parallel()
	type misfit struct {
		question     pool.Question
		reason, says string
	}
	each(t, map[string]misfit{
		"not found":       {subnets("ab", "private-1a", "private-1"), poolv1.SubnetsNotFoundReason, "does not find subnet-private-1 in us-east-1: correct spec.platform.aws.subnets"},
		"two not found":   {subnets("ab", "y", "x"), poolv1.SubnetsNotFoundReason, "subnet-y, subnet-x in"},
		"two in a zone":   {subnets("ab", "public-1a", "private-1a"), poolv1.MoreThanOneSubnetForZoneReason, "subnet-private-1a and subnet-public-1a are both for machines in zone us-east-1a"},
		"none in a zone":  {subnets("ab", "private-1a", "private-1c"), poolv1.NoSubnetForAvailabilityZoneReason, "zone us-east-1b"},
		"only public one": {subnets("ab", "private-1a", "public-1a", "public-1b", "public-1c"), poolv1.NoSubnetForAvailabilityZoneReason, "zone us-east-1b"},
	}, func(t *testing.T, c misfit) {
		a, _ := onAWS(t)
		a.question = c.question
		a.wantProblem(c.reason, c.says)
	})
}

func TestClashOfSubnetsDoesNotDependOnTheirOrder(t *testing.T) {
	t.Parallel()
	a, sim := onAWS(t)
	// Without tables, and with a tag that means no, all six are private.
	sim.Edit(func(site *cloud.AWSSite) { site.RouteTables, site.Subnets[0].Tags["kubernetes.io/role/elb"] = nil, "0" })
	a.question = allSubnets
	for range 2 {
		a.wantProblem(poolv1.MoreThanOneSubnetForZoneReason, "subnet-private-1a and subnet-public-1a")
		sim.Edit(func(site *cloud.AWSSite) { slices.Reverse(site.Subnets) })
	}
}

func TestOddFieldsArePassedOver(t *testing.T) {
	t.Parallel()
	type oddity struct {
		cloud, call, body string
		zones             []string
	}
	each(t, map[string]oddity{
		"AWS": {"AWS", "DescribeAvailabilityZones", `<DescribeAvailabilityZonesResponse><availabilityZoneInfo>
			<item/><item><zoneName/></item><item><zoneName>a</zoneName><new>1</new></item><item><zoneName>a</zoneName></item>
			</availabilityZoneInfo></DescribeAvailabilityZonesResponse>`, []string{"a"}},
		"Azure": {"Azure", "/skus", `{"nextLink": "", "value": [null, {}, {"resourceType": "virtualMachines", "name": "Standard_D4s_v3", "locations": [null, "centralus"],
			"locationInfo": [null, {}, {"location": "eastus", "zones": ["3"]}, {"location": "centralus", "zones": [null, "", "2", "1", "2"]}],
			"restrictions": [null, {}, {"values": [null, "centralus"]}, {"type": "Location", "values": ["eastus"]}],
			"capabilities": [null, {}, {"name": "HyperVGenerations"}, {"name": "AcceleratedNetworkingEnabled"}]}]}`, []string{"1", "2"}},
		"GCP": {"GCP", "/zones", `{"kind": "compute#zoneList", "items": [null, {}, {"region": "r/europe-west1", "status": "UP"},
			{"name": "a", "region": "r/europe-west1", "status": "UP"}, {"name": "a", "region": "europe-west1", "status": "UP"}]}`, []string{"a"}},
	}, func(t *testing.T, c oddity) {
		a := accounts[c.cloud](t)
		a.intercept(c.call, replyWith(http.StatusOK, c.body))
		a.wantAnswer(poolv1.CloudAnswer{Zones: c.zones, SubscriptionID: a.usual.SubscriptionID})
	})
}

func TestOddSubnetsAndTablesArePassedOver(t *testing.T) {
	t.Parallel()
	each(t, map[string]struct{ call, body string }{
		"subnets": {"DescribeSubnets", `<DescribeSubnetsResponse><subnetSet><item/><item/><item><availabilityZone>us-east-1c</availabilityZone></item>
			<item><subnetId>subnet-private-1c</subnetId><availabilityZone>us-east-1c</availabilityZone><vpcId>vpc-sandbox</vpcId><tagSet><item/></tagSet></item>
			</subnetSet></DescribeSubnetsResponse>`},
		"tables": {"DescribeRouteTables", `<DescribeRouteTablesResponse><routeTableSet><item/><item><associationSet><item/>
			<item><subnetId>subnet-private-1c</subnetId></item></associationSet><routeSet><item/></routeSet></item></routeTableSet></DescribeRouteTablesResponse>`},
	}, func(t *testing.T, c struct{ call, body string }) {
		a, _ := onAWS(t)
		a.question = subnets("c", "private-1c", "public-1c")
		a.intercept(c.call, replyWith(http.StatusOK, c.body))
		a.wantAnswer(chosen("private-1c"))
	})
}

// The hosts are served in memory.
func TestWithoutURLsTheVendorsHostsAreAsked(t *testing.T) {
	t.Parallel()
	type vendor struct {
		cloud, cloudName string
		hosts            []string
	}
	each(t, map[string]vendor{
		"AWS":              {"AWS", "", []string{"sts.us-east-1.amazonaws.com", "ec2.us-east-1.amazonaws.com"}},
		"Azure":            {"Azure", "", []string{"login.microsoftonline.com", "management.azure.com"}},
		"Azure Government": {"Azure", "AzureUSGovernmentCloud", []string{"login.microsoftonline.us", "management.usgovcloudapi.net"}},
		"Azure China":      {"Azure", "AzureChinaCloud", []string{"login.chinacloudapi.cn", "management.chinacloudapi.cn"}},
		"GCP":              {"GCP", "", []string{"oauth2.googleapis.com", "compute.googleapis.com"}},
	}, func(t *testing.T, c vendor) {
		a := accounts[c.cloud](t)
		a.pointAt("")
		switch c.cloud {
		case "AWS":
			a.assumeRole()
		case "GCP":
			a.setField(gcpKey, "token_uri", nil)
		}
		a.question.CloudName = c.cloudName
		for _, host := range c.hosts {
			a.vendors["https://"+host] = a.sim
		}
		a.wantAnswer(a.usual)
	})
}

func TestUnknownAzureCloudNeedsURLs(t *testing.T) {
	t.Parallel()
	a, _ := onAzure(t)
	a.question.CloudName = "AzureStackCloud"
	a.wantAnswer(a.usual)
	a.pointAt("")
	a.wantProblem(unsupported, "AzureStackCloud", "add activeDirectoryEndpointUrl")
}
