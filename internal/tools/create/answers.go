package create

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/version"
)

// Layout says which back ends a cluster's machines are on.
type Layout string

// The layouts. Mixed has its control plane on Proxmox, and its workers on MAAS.
const (
	OnProxmox Layout = "proxmox"
	OnMAAS    Layout = "maas"
	Mixed     Layout = "mixed"
)

// The defaults that no site has a say in.
const (
	DefaultVersion   = "v1.34.3"
	DefaultCores     = 2
	DefaultMemoryGiB = 4
	DefaultDiskGiB   = 40
	DefaultWorkers   = 2
	DefaultMAASImage = "ubuntu/noble"
	DefaultCNI       = "flannel"
)

// Words that stand in place of a value.
const (
	// None turns the CNI off, or leaves the machines without SSH keys.
	None = "none"
	// EndpointInDNS has Nodeyard keep a record in MAAS's DNS.
	EndpointInDNS = "dns"
)

// The minor versions of Kubernetes that Cluster API v1.14 can create, and the oldest that it can run in.
const oldestMinor, oldestManagingMinor, newestMinor = 31, 33, 37

// maxNameLength keeps Cluster API from shortening the names of machines, by which a second run knows them.
const maxNameLength = 36

// EraseModes are the values of a MaasMachine's diskErase.
var EraseModes = []string{"Auto", "None", "Quick", "Secure", "SecureOrQuick", "Full"}

// Answers are all that shapes a manifest. What is left empty is discovered, has a default, or is asked for.
// Records store them under the names of their flags.
type Answers struct {
	On                 Layout `json:"on,omitempty"`
	Namespace          string `json:"namespace,omitempty"`
	ProxmoxCredentials string `json:"proxmox-credentials,omitempty"`
	MAASCredentials    string `json:"maas-credentials,omitempty"`

	Version   string `json:"kubernetes-version,omitempty"`
	Members   *int   `json:"control-plane-machines,omitempty"`
	Workers   *int   `json:"workers,omitempty"`
	Cores     *int   `json:"cores,omitempty"`
	MemoryGiB *int   `json:"memory,omitempty"`
	DiskGiB   *int   `json:"disk,omitempty"`
	// SSHKeys are lines of an authorized_keys file, or None.
	SSHKeys []string `json:"ssh-key,omitempty"`

	Endpoint       string `json:"endpoint,omitempty"`
	PodNetwork     string `json:"pod-network,omitempty"`
	ServiceNetwork string `json:"service-network,omitempty"`
	CNI            string `json:"cni,omitempty"`
	CNIChecksum    string `json:"cni-checksum,omitempty"`

	Addresses     string   `json:"addresses,omitempty"`
	Subnet        string   `json:"subnet,omitempty"`
	Gateway       string   `json:"gateway,omitempty"`
	NameServers   []string `json:"name-servers,omitempty"`
	Bridge        string   `json:"bridge,omitempty"`
	VLAN          *int     `json:"vlan,omitempty"`
	Storage       string   `json:"storage,omitempty"`
	Hosts         []string `json:"hosts,omitempty"`
	ProxmoxPool   string   `json:"proxmox-pool,omitempty"`
	ImageURL      string   `json:"image-url,omitempty"`
	ImageChecksum string   `json:"image-checksum,omitempty"`
	ImageMirror   string   `json:"image-mirror,omitempty"`

	MAASPool  string `json:"maas-pool,omitempty"`
	MAASImage string `json:"maas-image,omitempty"`
	MAASErase string `json:"maas-erase,omitempty"`
}

var proxmoxFlags = strings.Fields("proxmox-credentials addresses subnet gateway name-servers bridge vlan storage hosts proxmox-pool image-url image-checksum image-mirror")

// byFlag has the answers that are not empty.
func (a Answers) byFlag() map[string]any {
	flags := map[string]any{}
	data, _ := json.Marshal(a) // Its fields are text and numbers.
	_ = json.Unmarshal(data, &flags)
	return flags
}

func answersOf(flags map[string]any) Answers {
	var a Answers
	data, _ := json.Marshal(flags) // They come from byFlag.
	_ = json.Unmarshal(data, &a)
	return a
}

// changedFrom names the flags whose values an earlier run did not have.
func (a Answers) changedFrom(earlier Answers) []string {
	var changed []string
	before := earlier.byFlag()
	for flag, value := range a.byFlag() {
		if !reflect.DeepEqual(value, before[flag]) {
			changed = append(changed, "--"+flag)
		}
	}
	slices.Sort(changed)
	return changed
}

// over keeps what was said in an earlier run, unless these answers replace it.
func (a Answers) over(earlier Answers) Answers {
	if a.On != "" && earlier.On != "" && a.On != earlier.On {
		return a
	}
	if a.ImageURL != "" || a.ImageMirror != "" {
		earlier.ImageURL, earlier.ImageChecksum, earlier.ImageMirror = "", "", ""
	}
	if a.CNI != "" {
		earlier.CNIChecksum = ""
	}
	flags := earlier.byFlag()
	maps.Copy(flags, a.byFlag())
	return answersOf(flags)
}

// only names a flag that was given, and that only the given back end has a use for.
func (a Answers) only(backend Layout) string {
	for _, flag := range slices.Sorted(maps.Keys(a.byFlag())) {
		if (backend == OnProxmox && slices.Contains(proxmoxFlags, flag)) || (backend == OnMAAS && strings.HasPrefix(flag, "maas-")) {
			return "--" + flag
		}
	}
	return ""
}

func checkName(name string) error {
	if len(validation.IsDNS1035Label(name)) > 0 || len(name) > maxNameLength {
		return fmt.Errorf("%q cannot be a cluster's name: start with a letter, end with a letter or a digit, and use at most %d lower-case letters, digits and dashes", name, maxNameLength)
	}
	return nil
}

// check finds what is wrong on any site, and names all of it at once.
func (a Answers) check() error {
	var problems []error
	text := func(flag, value string, check func(string) error) {
		if value == "" {
			return
		}
		if err := check(value); err != nil {
			problems = append(problems, fmt.Errorf("--%s: %w", flag, err))
		}
	}
	number := func(flag string, value *int, least, most int, unit string) {
		if value != nil && (*value < least || *value > most) {
			problems = append(problems, fmt.Errorf("--%s is %d: give a number%s from %d to %d", flag, *value, unit, least, most))
		}
	}
	text("on", string(a.On), oneOf(string(OnProxmox), string(OnMAAS), string(Mixed)))
	text("namespace", a.Namespace, checkNamespace)
	text("kubernetes-version", a.Version, parses(parseVersion))
	text("addresses", a.Addresses, parses(parseSpan))
	text("subnet", a.Subnet, parses(parseSubnet))
	text("gateway", a.Gateway, parses(parseAddress))
	for _, server := range a.NameServers {
		text("name-servers", server, parses(parseNameServer))
	}
	if a.Endpoint != EndpointInDNS {
		text("endpoint", a.Endpoint, parses(parseAddress))
	}
	text("pod-network", a.PodNetwork, parses(parseSubnet))
	text("service-network", a.ServiceNetwork, parses(parseSubnet))
	text("cni", a.CNI, checkCNI)
	text("cni-checksum", a.CNIChecksum, checkChecksum)
	text("image-url", a.ImageURL, checkURL)
	text("image-checksum", a.ImageChecksum, checkChecksum)
	text("image-mirror", a.ImageMirror, checkURL)
	text("maas-erase", a.MAASErase, oneOf(EraseModes...))
	number("control-plane-machines", a.Members, 1, 9, "")
	number("workers", a.Workers, 0, 1000, "")
	number("cores", a.Cores, 2, 1024, "")
	number("memory", a.MemoryGiB, 2, 1000, " of GiB")
	number("disk", a.DiskGiB, 10, 100_000, " of GiB")
	number("vlan", a.VLAN, 1, 4094, "")
	if a.Members != nil && *a.Members > 0 && *a.Members%2 == 0 {
		problems = append(problems, fmt.Errorf("--control-plane-machines is %d, and etcd needs an odd number: give 1, 3 or 5", *a.Members))
	}
	if a.ImageURL != "" && a.ImageMirror != "" {
		problems = append(problems, errors.New("--image-url names the file, so --image-mirror has no use: remove one of them"))
	}
	return errors.Join(problems...)
}

// checkTogether is for answers that are complete, since a second run may give only one of a pair.
func (a Answers) checkTogether() error {
	switch {
	case (a.ImageURL == "") != (a.ImageChecksum == ""):
		return errors.New("--image-url and --image-checksum go together: give both, or neither for Ubuntu's newest release")
	case a.CNIChecksum != "" && checkURL(a.CNI) != nil:
		return errors.New("--cni-checksum is for the URL of a manifest: give that with --cni")
	case a.On == OnMAAS && a.only(OnProxmox) != "":
		return fmt.Errorf("%s is for Proxmox, and this cluster is on MAAS: remove it, or pass --on mixed", a.only(OnProxmox))
	case a.On == OnProxmox && a.only(OnMAAS) != "":
		return fmt.Errorf("%s is for MAAS, and this cluster is on Proxmox: remove it, or pass --on mixed", a.only(OnMAAS))
	case a.On != OnMAAS && a.Endpoint == EndpointInDNS:
		return errors.New("--endpoint dns is for a control plane on MAAS: give an address, or remove the flag")
	case a.On == Mixed && a.Workers != nil && *a.Workers == 0:
		return errors.New("with --workers 0, no machine would be on MAAS: pass --on proxmox, or ask for a worker")
	}
	return nil
}

func parses[T any](parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		_, err := parse(text)
		return err
	}
}

func oneOf(values ...string) func(string) error {
	return func(text string) error {
		if !slices.Contains(values, text) {
			return fmt.Errorf("there is no %q: choose from %s", text, strings.Join(values, ", "))
		}
		return nil
	}
}

func checkNamespace(text string) error {
	if len(validation.IsDNS1123Label(text)) > 0 {
		return fmt.Errorf("%q cannot be a namespace: use lower-case letters, digits and dashes", text)
	}
	return nil
}

func parseVersion(text string) (*version.Version, error) {
	parsed, err := version.ParseSemantic(text)
	switch {
	case err != nil || parsed.PreRelease() != "" || parsed.BuildMetadata() != "":
		return nil, fmt.Errorf("%q is not a release of Kubernetes: give all three numbers, as in %s", text, DefaultVersion)
	case parsed.Major() != 1 || parsed.Minor() < oldestMinor || parsed.Minor() > newestMinor:
		return nil, fmt.Errorf("this release of Nodeyard cannot create Kubernetes %s: choose from v1.%d to v1.%d", text, oldestMinor, newestMinor)
	}
	return parsed, nil
}

// checkURL never quotes a URL that has a password.
func checkURL(text string) error {
	parsed, err := url.Parse(text)
	switch {
	case err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" || strings.ContainsAny(text, " \t\r\n"):
		return errors.New("it is not a URL: start it with https:// or http://, and use no spaces")
	case parsed.User != nil:
		return errors.New("the URL has a user name or password, which would end up in the manifest: serve the file without one")
	}
	return nil
}

func checkCNI(text string) error {
	if text == DefaultCNI || text == None {
		return nil
	} else if !strings.Contains(text, "://") {
		return fmt.Errorf("there is no %q: choose %s or %s, or give the URL of a manifest", text, DefaultCNI, None)
	}
	return checkURL(text)
}

var checksumForm = regexp.MustCompile(`^((sha256:)?[0-9a-fA-F]{64}|(sha512:)?[0-9a-fA-F]{128})$`)

func checkChecksum(text string) error {
	if !checksumForm.MatchString(text) {
		return errors.New("it is not a checksum: give the 64 hex digits of SHA-256, or the 128 of SHA-512")
	}
	return nil
}

func parseNameServer(text string) (netip.Addr, error) {
	address, err := netip.ParseAddr(strings.TrimSpace(text))
	if err != nil || !address.IsGlobalUnicast() {
		return address, fmt.Errorf("%q is not an address that a machine could ask: give one such as 192.0.2.1", text)
	}
	return address, nil
}
