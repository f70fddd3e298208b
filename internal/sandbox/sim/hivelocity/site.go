package hivelocity

import (
	"net/netip"
	"slices"
	"strconv"
)

// The keys of a new site. The first three belong to the account that has the devices.
const (
	APIKey      = "simulated-account-key"
	SecondKey   = "simulated-contact-key"
	ReadOnlyKey = "simulated-read-only-key"
	StrangerKey = "simulated-stranger-key"
)

// What a new site has.
const (
	ClientID          = 4100
	DefaultLocation   = "LAX2"
	DefaultDeviceType = "general"
	DefaultSSHKey     = "ssh-key-hivelocity-pub"

	DefaultImage          = "Ubuntu 24.04"
	OlderImage            = "Ubuntu 20.x"
	ImageWithoutCloudInit = "CentOS 7.x"

	DefaultProductID = 525
	// OlderProductID does not offer DefaultImage.
	OlderProductID = 504
)

const firstDeviceID = 10001

// Subnet holds the devices' public addresses.
var Subnet = netip.MustParsePrefix("198.18.128.0/20")

// Site is all that the vendor knows about one account's devices.
type Site struct {
	Quirks    Quirks
	Users     []User
	Locations []Location
	Products  []Product
	SSHKeys   []SSHKey
	Devices   []*Device

	// The latest that were handed out. None is used twice.
	LastDeviceID int
	LastAddress  netip.Addr
}

// User is the holder of an API key.
type User struct {
	Key      string
	ClientID int
	ReadOnly bool
}

// Location is a facility.
type Location struct{ Code, City, State, Country string }

// Product is a kind of server.
type Product struct {
	ID              int
	Name            string
	CPUs, MemoryMiB int
	Images          []Image
}

// Image is an operating system that a product offers.
type Image struct {
	ID        int
	Name      string
	CloudInit bool
}

// SSHKey is a public key in an account.
type SSHKey struct {
	ID, ClientID    int
	Name, PublicKey string
}

// NewSite returns a site whose devices are all free for a pool to take.
func NewSite(devices int) *Site {
	older := []Image{{ID: 1101, Name: ImageWithoutCloudInit}, {ID: 1102, Name: OlderImage, CloudInit: true}}
	all := slices.Concat(older, []Image{{ID: 1103, Name: "Ubuntu 22.04", CloudInit: true}, {ID: 1104, Name: DefaultImage, CloudInit: true}})
	site := &Site{
		Users: []User{
			{Key: APIKey, ClientID: ClientID},
			{Key: SecondKey, ClientID: ClientID},
			{Key: ReadOnlyKey, ClientID: ClientID, ReadOnly: true},
			{Key: StrangerKey, ClientID: ClientID + 1},
		},
		Locations: []Location{
			{DefaultLocation, "Los Angeles", "CA", "US"}, {"NYC1", "New York", "NY", "US"}, {"TPA1", "Tampa", "FL", "US"}, {"DAL1", "Dallas", "TX", "US"},
		},
		Products: []Product{
			{ID: DefaultProductID, Name: "8 threads, 32 GB", CPUs: 8, MemoryMiB: 32 << 10, Images: all},
			{ID: OlderProductID, Name: "4 threads, 16 GB", CPUs: 4, MemoryMiB: 16 << 10, Images: older},
		},
		SSHKeys: []SSHKey{{
			ID: 701, ClientID: ClientID, Name: DefaultSSHKey,
			PublicKey: "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA",
		}},
		LastDeviceID: firstDeviceID - 1,
		LastAddress:  Subnet.Addr().Next(),
	}
	for range devices {
		site.AddDevice()
	}
	return site
}

// AddDevice adds one that is opted in, and still runs what it was delivered with.
func (s *Site) AddDevice() *Device {
	s.LastDeviceID++
	d := &Device{
		ID: s.LastDeviceID, ProductID: DefaultProductID, Location: DefaultLocation, PrimaryIP: s.nextAddress(), Power: On, Status: InUse,
		Tags: []string{optInTag, "caphvlabel:deviceType=" + DefaultDeviceType, "caphv-device-type=" + DefaultDeviceType, "team=platform"},
	}
	d.Installation = d.delivered()
	s.Devices = append(s.Devices, d)
	return d
}

// Device returns the one with that decimal ID, or nil.
func (s *Site) Device(id string) *Device {
	for _, d := range s.Devices {
		if strconv.Itoa(d.ID) == id {
			return d
		}
	}
	return nil
}

func (s *Site) nextAddress() netip.Addr {
	s.LastAddress = s.LastAddress.Next()
	return s.LastAddress
}

func (s *Site) product(id int) Product {
	product, _ := first(s.Products, func(p Product) bool { return p.ID == id })
	return product
}

func (s *Site) image(productID int, name string) (Image, bool) {
	return first(s.product(productID).Images, func(i Image) bool { return i.Name == name })
}

func (s *Site) sshKey(clientID, id int) (SSHKey, bool) {
	return first(s.SSHKeys, func(k SSHKey) bool { return k.ClientID == clientID && k.ID == id })
}

func first[T any](list []T, matches func(T) bool) (item T, found bool) {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i], true
	}
	return item, false
}
