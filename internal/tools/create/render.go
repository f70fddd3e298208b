package create

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"text/template"

	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/yaml"

	"github.com/nodeyard/nodeyard/internal/tools/install"
	"github.com/nodeyard/nodeyard/internal/tools/prepare/credentials"
)

// The names of the MachineDeployments on Proxmox and on MAAS.
const vmGroup, metalGroup = "md-0", "metal"

//go:embed cluster.yaml.tmpl
var clusterText string

var clusterTemplate = template.Must(template.New(clusterFile).Funcs(template.FuncMap{"text": text, "subnet": parseSubnet}).Parse(clusterText))

var plainText = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9./_:-]*[A-Za-z0-9])?$`)

// text writes a value so that YAML reads it as that text, with quotes only where they are needed.
func text(value string) string {
	var read []any
	if plainText.MatchString(value) && yaml.Unmarshal([]byte("["+value+"]"), &read) == nil && len(read) == 1 && read[0] == value {
		return value
	}
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Any string can be encoded.
	return strings.TrimSpace(quoted.String())
}

func texts(values []string) string {
	written := make([]string, len(values))
	for i, value := range values {
		written[i] = text(strings.TrimSpace(value))
	}
	return "[" + strings.Join(written, ", ") + "]"
}

// variable is one of the class's. Its value is YAML, on one line or on several.
type variable struct {
	Name, Value, Comment string
	Lines                []string
}

type variables []variable

// add leaves out a value that is empty.
func (v *variables) add(name, value string) {
	if value != "" {
		*v = append(*v, variable{Name: name, Value: text(strings.TrimSpace(value))})
	}
}

func (v *variables) addNumber(name string, value *int, factor int) {
	if value != nil {
		*v = append(*v, variable{Name: name, Value: strconv.Itoa(*value * factor)})
	}
}

func (v *variables) addList(name string, values []string) {
	if len(values) > 0 {
		*v = append(*v, variable{Name: name, Value: texts(values)})
	}
}

// explain puts a comment above the last variable.
func (v *variables) explain(comment string) { (*v)[len(*v)-1].Comment = comment }

// Variables are those of the manifest.
func (p plan) Variables() []variable {
	var v variables
	if p.Endpoint != EndpointInDNS {
		v.add("endpointHost", p.Endpoint)
		v.explain("The API server's address, which kube-vip holds. It can never change.")
	}
	v.add("cni", p.CNI)
	v.explain(`The CNI plugin: flannel, none, or the URL of a manifest.`)
	v.add("cniChecksum", p.CNIChecksum)
	if *p.Workers == 0 {
		v = append(v, variable{Name: "controlPlaneRunsWorkloads", Value: "true", Comment: "There are no workers."})
	}
	if keys := p.Keys(); len(keys) > 0 {
		v = append(v, variable{Name: "sshKeys", Comment: "These keys can log in as the user ops."})
		for _, key := range keys {
			v[len(v)-1].Lines = append(v[len(v)-1].Lines, "- "+text(key))
		}
	}
	if p.Proxmox != nil {
		p.addProxmox(&v)
	}
	if p.MAAS != nil {
		p.addMAAS(&v)
	}
	return v
}

func (p plan) addProxmox(v *variables) {
	v.add("proxmoxCredentials", p.Name+"-proxmox")
	*v = append(*v, variable{Name: "proxmoxImage", Value: "{name: " + p.ImageName() + "}"})
	v.add("proxmoxPool", p.ProxmoxPool)
	v.addList("proxmoxHosts", p.Proxmox.OnlyHosts)
	v.add("proxmoxISOStorage", p.Proxmox.ISOStorage)
	v.addNumber("proxmoxCores", p.Cores, 1)
	v.explain("The size of each VM. A change replaces the VMs, one at a time.")
	v.addNumber("proxmoxMemoryMiB", p.MemoryGiB, 1<<10)
	v.addNumber("proxmoxDiskGiB", p.DiskGiB, 1)
	v.add("proxmoxBridge", p.Bridge)
	v.addNumber("proxmoxVLAN", p.VLAN, 1)
	*v = append(*v, variable{Name: "proxmoxIPv4", Comment: "Keep one address more than there are VMs, for upgrades.", Lines: []string{
		"addresses: " + texts([]string{p.Proxmox.Range}), "prefix: " + strconv.Itoa(p.Proxmox.Prefix), "gateway: " + text(strings.TrimSpace(p.Gateway)),
	}})
	v.addList("proxmoxDNSServers", p.NameServers)
}

func (p plan) addMAAS(v *variables) {
	v.add("maasCredentials", p.Name+"-maas")
	v.add("maasPool", p.MAASPool)
	v.explain("The cluster may overwrite any free host of this pool.")
	v.add("maasImage", p.MAASImage)
	v.add("maasDiskErase", p.MAASErase)
	v.add("maasDNSDomain", p.MAAS.DNSDomain)
	if p.MAAS.Pinned {
		v.add("maasArchitecture", p.MAAS.Architecture)
	}
	if p.MAAS.Subnet != "" {
		v.addList("maasSubnets", []string{p.MAAS.Subnet})
	}
	v.addNumber("maasMinCPU", p.Cores, 1)
	v.addNumber("maasMinMemoryMiB", p.MemoryGiB, 1<<10)
	if p.On != OnMAAS {
		return
	}
	// In a mixed cluster, the size is that of the VMs' disks.
	v.addNumber("maasMinDiskGB", p.DiskGiB, 1)
	if p.MAAS.NoSpare && *p.Members >= 3 {
		v.addNumber("controlPlaneMaxSurge", new(0), 1)
		v.explain("No host is spare, so a member goes before its successor comes.")
	}
}

// ImageName is that of the ProxmoxImage.
func (p plan) ImageName() string { return p.Name + "-image" }

// Class is the name of the ClusterClass.
func (p plan) Class() string {
	if p.On == OnMAAS {
		return install.ClassOnMAAS
	}
	return install.ClassOnProxmox
}

// WorkerClass is that of the one MachineDeployment.
func (p plan) WorkerClass() string {
	if p.On == OnProxmox {
		return install.WorkersOnProxmox
	}
	return install.WorkersOnMAAS
}

// Group is the name of the one MachineDeployment.
func (p plan) Group() string {
	if p.On == OnProxmox {
		return vmGroup
	}
	return metalGroup
}

func renderCluster(p plan) ([]byte, error) {
	var out bytes.Buffer
	err := clusterTemplate.Execute(&out, p)
	return out.Bytes(), err
}

// renderClass leaves out the workers of the back ends that a management cluster lacks.
func renderClass(name, namespace string, lacking ...string) ([]byte, error) {
	objects, err := install.Class(name, namespace)
	for _, workers := range lacking {
		if err == nil {
			objects, err = install.WithoutWorkers(objects, workers)
		}
	}
	if err != nil {
		return nil, err
	}
	documents := make([]any, len(objects))
	for i := range objects {
		documents[i] = objects[i].Object
	}
	return renderAll("The class "+name+", as Nodeyard ships it. The clusters of a namespace share it.\n# Change a cluster through the variables in "+clusterFile+", and not here.", documents)
}

func renderSecrets(cluster, namespace string, files []credentials.File) ([]byte, error) {
	var documents []any
	for _, file := range files {
		secret := file.Secret(cluster + "-" + string(file.Backend))
		// Nothing owns it, so clusterctl move takes it along only with this label.
		secret.Namespace, secret.Labels, secret.Annotations = namespace, map[string]string{clusterctlv1.ClusterctlMoveLabel: ""}, nil
		documents = append(documents, secret)
	}
	return renderAll("The credentials of the cluster "+cluster+". Keep this file out of Git.", documents)
}

func renderAll(comment string, documents []any) ([]byte, error) {
	out := fmt.Appendf(nil, "# %s\n", comment)
	for i, document := range documents {
		written, err := yaml.Marshal(document)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			out = append(out, "---\n"...)
		}
		out = append(out, written...)
	}
	return out, nil
}
