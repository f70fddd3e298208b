package pveschema

// The schema only names these formats, which are code in the server. Any other is taken on trust.

const (
	label     = `[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?`
	storageID = `[a-zA-Z][\w.-]*[a-zA-Z0-9]`
	base64    = `[A-Za-z0-9+/]+={0,2}`
)

var namedPatterns = map[string]string{
	"disk-size":                `\d+(\.\d+)?[KMGT]?`,
	"dns-name":                 label + `(\.` + label + `)*`,
	"mac-addr":                 `[0-9a-fA-F][02468aceACE](:[0-9a-fA-F]{2}){5}`,
	"pve-bridge-id":            `[\w.-]+`,
	"pve-configid":             `[a-zA-Z][\w-]+`,
	"pve-node":                 label,
	"pve-poolid":               `[\w.-]+(/[\w.-]+){0,2}`,
	"pve-storage-content":      `images|rootdir|vztmpl|iso|backup|snippets|import|none`,
	"pve-storage-id":           storageID,
	"pve-tag":                  `\w[\w+.-]*`,
	"pve-task-status-type":     `(?i)ok|error|warning|unknown`,
	"pve-vmid":                 `[1-9]\d{2,8}`,
	"pve-volume-id":            storageID + `:.+`,
	"pve-volume-id-or-qm-path": `none|cdrom|/.+|` + storageID + `:.+`,
	"storage-pair":             `1|` + storageID + `(:` + storageID + `)?`,
	"urlencoded":               `[-%\w.!~*'()]*`,
}

var namedStrings = map[string]properties{
	"pve-qm-boot": {
		"legacy": {Optional: true, DefaultKey: true, Pattern: `[acdn]{1,4}`},
		"order":  {Optional: true, Pattern: `[a-z]+\d+(;[a-z]+\d+)*`},
	},
	"pve-qm-smbios1": {
		"uuid":   {Optional: true, Pattern: `[a-fA-F0-9]{8}(-[a-fA-F0-9]{4}){3}-[a-fA-F0-9]{12}`},
		"base64": {Optional: true, Type: "boolean"},
		"family": {Optional: true, Pattern: base64}, "manufacturer": {Optional: true, Pattern: base64},
		"product": {Optional: true, Pattern: base64}, "serial": {Optional: true, Pattern: base64},
		"sku": {Optional: true, Pattern: base64}, "version": {Optional: true, Pattern: base64},
	},
	"pve-qm-ipconfig": {"ip": {Optional: true}, "gw": {Optional: true, Requires: "ip"}, "ip6": {Optional: true}, "gw6": {Optional: true, Requires: "ip6"}},
}
