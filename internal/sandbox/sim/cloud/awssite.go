package cloud

// Names in the default AWS site.
const (
	AWSRegion     = "us-east-1"
	AWSVPC        = "vpc-sandbox"
	AWSRoleARN    = "arn:aws:iam::" + awsAccount + ":role/nodeyard-pools"
	AWSExternalID = "sandbox-external-id"

	awsAccount = "123456789012"
)

// AWSSite is one AWS account. Lists are served in the order that they have here.
type AWSSite struct {
	// PageSize limits a page of route tables or subnets, unless they were asked for by ID. Zero is no limit.
	PageSize int

	AccessKeyID, SecretAccessKey string
	// Roles are those that may be assumed.
	Roles []AWSRole
	// Denied names the EC2 actions that the user's own key may not call. Roles may call them all.
	Denied []string

	Zones       []AWSZone
	Subnets     []AWSSubnet
	RouteTables []AWSRouteTable
}

// AWSRole is an IAM role.
type AWSRole struct {
	ARN string
	// ExternalID, if set, is demanded by the trust policy.
	ExternalID string
}

// AWSZone is a zone that the account has opted in to, or need not.
type AWSZone struct {
	Name, ID, Region string
	Type             AWSZoneType
	State            AWSZoneState
}

// AWSZoneType is the kind of a zone.
type AWSZoneType string

// The kinds of zone.
const (
	AWSAvailabilityZone AWSZoneType = "availability-zone"
	AWSLocalZone        AWSZoneType = "local-zone"
)

// AWSZoneState is the health of a zone.
type AWSZoneState string

// The states of a zone.
const (
	AWSZoneAvailable   AWSZoneState = "available"
	AWSZoneUnavailable AWSZoneState = "unavailable"
)

// AWSSubnet is a subnet. It is in the region that its zone's name starts with.
type AWSSubnet struct {
	ID, VPC, Zone, CIDR string
	Tags                map[string]string
}

// AWSRouteTable is a route table.
type AWSRouteTable struct {
	ID, VPC, Region string
	// Main makes it the table of the VPC's subnets that no table names.
	Main bool
	// Subnets are explicitly associated with it.
	Subnets []string
	Routes  []AWSRoute
}

// AWSRoute leads to one of two kinds of target.
type AWSRoute struct {
	Destination string
	// Gateway is "local", or the ID of an internet gateway or a virtual private gateway.
	Gateway    string
	NATGateway string
}

func defaultAWSSite() AWSSite {
	private := func() map[string]string { return map[string]string{"kubernetes.io/role/internal-elb": "1"} }
	out := func(route AWSRoute) []AWSRoute {
		route.Destination = "0.0.0.0/0"
		return []AWSRoute{{Destination: "10.0.0.0/16", Gateway: "local"}, route}
	}
	table := func(id, subnet string, route AWSRoute) AWSRouteTable {
		return AWSRouteTable{ID: id, VPC: AWSVPC, Region: AWSRegion, Subnets: []string{subnet}, Routes: out(route)}
	}
	return AWSSite{
		PageSize:    2,
		AccessKeyID: "SANDBOXACCESSKEYID00", SecretAccessKey: "sandbox-secret-access-key",
		Roles: []AWSRole{{ARN: AWSRoleARN, ExternalID: AWSExternalID}},
		Zones: []AWSZone{
			{"us-west-2b", "usw2-az2", "us-west-2", AWSAvailabilityZone, AWSZoneAvailable},
			{"us-west-2a", "usw2-az1", "us-west-2", AWSAvailabilityZone, AWSZoneAvailable},
			{"eu-west-1a", "euw1-az3", "eu-west-1", AWSAvailabilityZone, AWSZoneAvailable},
			{"us-east-1-bos-1a", "use1-bos1-az1", AWSRegion, AWSLocalZone, AWSZoneAvailable},
			{"us-east-1c", "use1-az1", AWSRegion, AWSAvailabilityZone, AWSZoneAvailable},
			{"us-east-1e", "use1-az3", AWSRegion, AWSAvailabilityZone, AWSZoneUnavailable},
			{"us-east-1a", "use1-az4", AWSRegion, AWSAvailabilityZone, AWSZoneAvailable},
			{"us-east-1b", "use1-az6", AWSRegion, AWSAvailabilityZone, AWSZoneAvailable},
		},
		Subnets: []AWSSubnet{
			{"subnet-public-1c", AWSVPC, "us-east-1c", "10.0.32.0/20", map[string]string{"kubernetes.io/role/elb": "1"}},
			{"subnet-private-1b", AWSVPC, "us-east-1b", "10.0.144.0/20", private()},
			{"subnet-public-1a", AWSVPC, "us-east-1a", "10.0.0.0/20", map[string]string{}},
			{"subnet-private-1c", AWSVPC, "us-east-1c", "10.0.160.0/20", private()},
			{"subnet-private-1a", AWSVPC, "us-east-1a", "10.0.128.0/20", private()},
			{"subnet-public-1b", AWSVPC, "us-east-1b", "10.0.16.0/20", map[string]string{}},
		},
		RouteTables: []AWSRouteTable{
			{ID: "rtb-other-main", VPC: "vpc-other", Region: AWSRegion, Main: true, Routes: out(AWSRoute{NATGateway: "nat-other"})},
			table("rtb-private-1a", "subnet-private-1a", AWSRoute{NATGateway: "nat-1a"}),
			table("rtb-private-1b", "subnet-private-1b", AWSRoute{NATGateway: "nat-1b"}),
			table("rtb-private-1c", "subnet-private-1c", AWSRoute{Gateway: "vgw-sandbox"}),
			// Only its tag makes this subnet public.
			table("rtb-public-1c", "subnet-public-1c", AWSRoute{Gateway: "vgw-sandbox"}),
			table("rtb-public-1a", "subnet-public-1a", AWSRoute{Gateway: "igw-sandbox"}),
			// No table names subnet-public-1b, so this is its table.
			{ID: "rtb-main", VPC: AWSVPC, Region: AWSRegion, Main: true, Routes: out(AWSRoute{Gateway: "igw-sandbox"})},
		},
	}
}
