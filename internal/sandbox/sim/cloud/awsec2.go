package cloud

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
)

var zoneListing = ec2Listing[AWSZone]{
	idParam: "ZoneName",
	id:      func(z AWSZone) string { return z.Name },
	notFound: func(names string) *refusal {
		return badRequest("InvalidParameterValue", "Invalid availability zone: [%s]", names)
	},
	filters: map[string]func(AWSZone) []string{
		"opt-in-status": func(z AWSZone) []string { return []string{z.optInStatus()} },
		"region-name":   func(z AWSZone) []string { return []string{z.Region} },
		"state":         func(z AWSZone) []string { return []string{string(z.State)} },
		"zone-id":       func(z AWSZone) []string { return []string{z.ID} },
		"zone-name":     func(z AWSZone) []string { return []string{z.Name} },
		"zone-type":     func(z AWSZone) []string { return []string{string(z.Type)} },
	},
	ignored: []string{"AllAvailabilityZones"},
}

func (a *AWS) describeZones(c awsCall) (reply, *refusal) {
	inRegion := slices.DeleteFunc(slices.Clone(a.site.Zones), func(z AWSZone) bool { return z.Region != c.region })
	zones, _, refused := zoneListing.list(inRegion, c, 0)
	if refused != nil {
		return reply{}, refused
	}
	return xmlReply(http.StatusOK, ec2ZonesView{RequestID: requestID, Zones: setOf(zones, AWSZone.view)}), nil
}

var subnetListing = ec2Listing[AWSSubnet]{
	idParam: "SubnetId",
	id:      func(s AWSSubnet) string { return s.ID },
	notFound: func(ids string) *refusal {
		return badRequest("InvalidSubnetID.NotFound", "The subnet ID '%s' does not exist", ids)
	},
	filters: map[string]func(AWSSubnet) []string{
		"availability-zone": func(s AWSSubnet) []string { return []string{s.Zone} },
		"cidr-block":        func(s AWSSubnet) []string { return []string{s.CIDR} },
		"state":             func(AWSSubnet) []string { return []string{"available"} },
		"subnet-id":         func(s AWSSubnet) []string { return []string{s.ID} },
		"vpc-id":            func(s AWSSubnet) []string { return []string{s.VPC} },
	},
	tags:       func(s AWSSubnet) map[string]string { return s.Tags },
	maxResults: 1000,
}

func (a *AWS) describeSubnets(c awsCall) (reply, *refusal) {
	inRegion := slices.DeleteFunc(slices.Clone(a.site.Subnets), func(s AWSSubnet) bool { return !strings.HasPrefix(s.Zone, c.region) })
	subnets, next, refused := subnetListing.list(inRegion, c, a.site.PageSize)
	if refused != nil {
		return reply{}, refused
	}
	return xmlReply(http.StatusOK, ec2SubnetsView{RequestID: requestID, Subnets: setOf(subnets, a.site.subnetView), NextToken: next}), nil
}

var routeTableListing = ec2Listing[AWSRouteTable]{
	idParam: "RouteTableId",
	id:      func(t AWSRouteTable) string { return t.ID },
	notFound: func(ids string) *refusal {
		return badRequest("InvalidRouteTableID.NotFound", "The routeTable ID '%s' does not exist", ids)
	},
	filters: map[string]func(AWSRouteTable) []string{
		"association.main": func(t AWSRouteTable) (values []string) {
			for _, association := range t.view().Associations.Items {
				values = append(values, strconv.FormatBool(association.Main))
			}
			return values
		},
		"association.subnet-id": func(t AWSRouteTable) []string { return t.Subnets },
		"route-table-id":        func(t AWSRouteTable) []string { return []string{t.ID} },
		"vpc-id":                func(t AWSRouteTable) []string { return []string{t.VPC} },
	},
	tags:       func(AWSRouteTable) map[string]string { return nil },
	maxResults: 100,
}

func (a *AWS) describeRouteTables(c awsCall) (reply, *refusal) {
	inRegion := slices.DeleteFunc(slices.Clone(a.site.RouteTables), func(t AWSRouteTable) bool { return t.Region != c.region })
	tables, next, refused := routeTableListing.list(inRegion, c, a.site.PageSize)
	if refused != nil {
		return reply{}, refused
	}
	return xmlReply(http.StatusOK, ec2RouteTablesView{RequestID: requestID, Tables: setOf(tables, AWSRouteTable.view), NextToken: next}), nil
}
