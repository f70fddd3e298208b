package hivelocity

import "net/netip"

// bareMetalView is the specification's BareMetalDevice.
type bareMetalView struct {
	DeviceID     int        `json:"deviceId"`
	Hostname     string     `json:"hostname"`
	PrimaryIP    netip.Addr `json:"primaryIp"`
	PowerStatus  Power      `json:"powerStatus"`
	Tags         []string   `json:"tags"`
	ProductID    int        `json:"productId"`
	ProductName  string     `json:"productName"`
	LocationName string     `json:"locationName"`
	OSName       string     `json:"osName"`
	Script       *string    `json:"script"`
	SSHKeyID     *int       `json:"publicSshKeyId"`
	VLANID       *int       `json:"vlanId"`
	OrderID      int        `json:"orderId"`
	ServiceID    int        `json:"serviceId"`
	Period       string     `json:"period"`
}

// dumpView is the specification's Device-dump.
type dumpView struct {
	DeviceID         int          `json:"deviceId"`
	ClientID         int          `json:"clientId"`
	Name             string       `json:"name"`
	Hostname         string       `json:"hostname"`
	PrimaryIP        netip.Addr   `json:"primaryIp"`
	PowerStatus      *Power       `json:"powerStatus"`
	Tags             []string     `json:"tags"`
	IsReload         bool         `json:"isReload"`
	SPSStatus        *Status      `json:"spsStatus"`
	SelfProvisioning bool         `json:"selfProvisioning"`
	HasCancellation  bool         `json:"hasCancellation"`
	Status           string       `json:"status"`
	DeviceType       string       `json:"deviceType"`
	ServicePlan      int          `json:"servicePlan"`
	Location         facilityView `json:"location"`
	Metadata         struct{}     `json:"metadata"`
}

// facilityView is free-form in the specification. It withholds the facility's code, which no
// source says that it has, so that no driver comes to rely on it.
type facilityView struct {
	Title string `json:"facility_title"`
}

type tagsView struct {
	Tags []string `json:"tags"`
}

type powerView struct {
	PowerStatus Power `json:"powerStatus"`
}

type eventView struct {
	Time   int64  `json:"time"`
	Action string `json:"action"`
}

type optionView struct {
	OptionID   int    `json:"optionId"`
	OptionName string `json:"optionName"`
}

type imageView struct {
	ID           int          `json:"id"`
	Name         string       `json:"name"`
	Currency     string       `json:"currency"`
	MonthlyPrice float64      `json:"monthlyPrice"`
	Features     featuresView `json:"operatingSystemFeatures"`
}

type featuresView struct {
	CloudInit   bool `json:"cloudInit"`
	SSHKey      bool `json:"sshKey"`
	PostInstall bool `json:"postInstall"`
}

type sshKeyView struct {
	ID        int    `json:"sshKeyId"`
	Name      string `json:"name"`
	PublicKey string `json:"publicKey"`
}

type locationView struct {
	ID       int      `json:"id"`
	Code     string   `json:"code"`
	Title    string   `json:"title"`
	Core     bool     `json:"core"`
	Edge     bool     `json:"edge"`
	Location cityView `json:"location"`
}

type cityView struct {
	City    string `json:"city"`
	State   string `json:"state"`
	Country string `json:"country"`
}

// These keep a device's other numbers apart from its ID, so that mixing them up shows.
const (
	orderOffset   = 300_000
	serviceOffset = 600_000
)

func (s *Simulator) bareMetalView(v shown) bareMetalView {
	return bareMetalView{
		DeviceID: v.ID, Hostname: v.Hostname, PrimaryIP: v.PrimaryIP, PowerStatus: v.Power, Tags: orEmpty(v.Tags),
		ProductID: v.ProductID, ProductName: s.site.product(v.ProductID).Name, LocationName: v.Location,
		OSName: v.OSName, Script: orNull(v.Script), SSHKeyID: orNull(v.SSHKeyID), VLANID: orNull(v.VLANID),
		OrderID: v.ID + orderOffset, ServiceID: v.ID + serviceOffset, Period: "monthly",
	}
}

func (s *Simulator) dumpView(v shown) dumpView {
	location, _ := first(s.site.Locations, func(l Location) bool { return l.Code == v.Location })
	return dumpView{
		DeviceID: v.ID, ClientID: ClientID, Name: v.Hostname, Hostname: v.Hostname, PrimaryIP: v.PrimaryIP, PowerStatus: orNull(v.Power),
		Tags: orEmpty(v.Tags), IsReload: v.IsReload, SPSStatus: orNull(v.Status), SelfProvisioning: true,
		Status: "active", DeviceType: "1U Server", ServicePlan: v.ID + serviceOffset, Location: facilityView{Title: location.City},
	}
}

func (k SSHKey) view() sshKeyView { return sshKeyView{ID: k.ID, Name: k.Name, PublicKey: k.PublicKey} }

func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func orEmpty(tags []string) []string { return append([]string{}, tags...) }
