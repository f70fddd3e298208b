package cloud

import (
	"encoding/xml"
	"maps"
	"slices"
	"strings"
)

// ec2Set is a list, whose element is there even if it is empty.
type ec2Set[View any] struct {
	Items []View `xml:"item"`
}

func setOf[Item, View any](items []Item, view func(Item) View) (set ec2Set[View]) {
	for _, item := range items {
		set.Items = append(set.Items, view(item))
	}
	return set
}

type ec2ZonesView struct {
	XMLName   xml.Name            `xml:"http://ec2.amazonaws.com/doc/2016-11-15/ DescribeAvailabilityZonesResponse"`
	RequestID string              `xml:"requestId"`
	Zones     ec2Set[ec2ZoneView] `xml:"availabilityZoneInfo"`
}

type ec2ZoneView struct {
	Name        string       `xml:"zoneName"`
	ID          string       `xml:"zoneId"`
	Region      string       `xml:"regionName"`
	State       AWSZoneState `xml:"zoneState"`
	Type        AWSZoneType  `xml:"zoneType"`
	OptInStatus string       `xml:"optInStatus"`
}

func (z AWSZone) view() ec2ZoneView {
	return ec2ZoneView{Name: z.Name, ID: z.ID, Region: z.Region, State: z.State, Type: z.Type, OptInStatus: z.optInStatus()}
}

func (z AWSZone) optInStatus() string {
	if z.Type == AWSAvailabilityZone {
		return "opt-in-not-required"
	}
	return "opted-in"
}

type ec2SubnetsView struct {
	XMLName   xml.Name              `xml:"http://ec2.amazonaws.com/doc/2016-11-15/ DescribeSubnetsResponse"`
	RequestID string                `xml:"requestId"`
	Subnets   ec2Set[ec2SubnetView] `xml:"subnetSet"`
	NextToken string                `xml:"nextToken,omitempty"`
}

type ec2SubnetView struct {
	ID     string              `xml:"subnetId"`
	State  string              `xml:"state"`
	Owner  string              `xml:"ownerId"`
	VPC    string              `xml:"vpcId"`
	CIDR   string              `xml:"cidrBlock"`
	Zone   string              `xml:"availabilityZone"`
	ZoneID string              `xml:"availabilityZoneId,omitempty"`
	Tags   *ec2Set[ec2TagView] `xml:"tagSet"`
}

type ec2TagView struct {
	Key   string `xml:"key"`
	Value string `xml:"value"`
}

func (site *AWSSite) subnetView(s AWSSubnet) ec2SubnetView {
	view := ec2SubnetView{ID: s.ID, State: "available", Owner: awsAccount, VPC: s.VPC, CIDR: s.CIDR, Zone: s.Zone}
	if i := slices.IndexFunc(site.Zones, func(z AWSZone) bool { return z.Name == s.Zone }); i >= 0 {
		view.ZoneID = site.Zones[i].ID
	}
	if len(s.Tags) > 0 {
		view.Tags = new(setOf(slices.Sorted(maps.Keys(s.Tags)), func(key string) ec2TagView { return ec2TagView{key, s.Tags[key]} }))
	}
	return view
}

type ec2RouteTablesView struct {
	XMLName   xml.Name                  `xml:"http://ec2.amazonaws.com/doc/2016-11-15/ DescribeRouteTablesResponse"`
	RequestID string                    `xml:"requestId"`
	Tables    ec2Set[ec2RouteTableView] `xml:"routeTableSet"`
	NextToken string                    `xml:"nextToken,omitempty"`
}

type ec2RouteTableView struct {
	ID           string                     `xml:"routeTableId"`
	VPC          string                     `xml:"vpcId"`
	Owner        string                     `xml:"ownerId"`
	Routes       ec2Set[ec2RouteView]       `xml:"routeSet"`
	Associations ec2Set[ec2AssociationView] `xml:"associationSet"`
}

// ec2RouteView and ec2AssociationView leave out what does not apply, which an SDK shows as nil.
type ec2RouteView struct {
	Destination string `xml:"destinationCidrBlock"`
	Gateway     string `xml:"gatewayId,omitempty"`
	NATGateway  string `xml:"natGatewayId,omitempty"`
	State       string `xml:"state"`
}

type ec2AssociationView struct {
	ID     string `xml:"routeTableAssociationId"`
	Table  string `xml:"routeTableId"`
	Subnet string `xml:"subnetId,omitempty"`
	Main   bool   `xml:"main"`
	State  string `xml:"associationState>state"`
}

func (t AWSRouteTable) view() ec2RouteTableView {
	association := func(subnet string) ec2AssociationView {
		id := "rtbassoc-" + strings.TrimPrefix(t.ID, "rtb-") + strings.TrimPrefix(subnet, "subnet")
		return ec2AssociationView{ID: id, Table: t.ID, Subnet: subnet, Main: subnet == "", State: "associated"}
	}
	associations := setOf(t.Subnets, association)
	if t.Main {
		associations.Items = append(associations.Items, association(""))
	}
	routes := setOf(t.Routes, func(r AWSRoute) ec2RouteView {
		return ec2RouteView{Destination: r.Destination, Gateway: r.Gateway, NATGateway: r.NATGateway, State: "active"}
	})
	return ec2RouteTableView{ID: t.ID, VPC: t.VPC, Owner: awsAccount, Routes: routes, Associations: associations}
}
