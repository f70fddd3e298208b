package proxmox

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// endpoint is one operation of the API.
type endpoint struct {
	method string
	// path names its parameters in braces. {volume} takes all the rest.
	path   string
	permit func(call) error
	// local is true if the host that takes the request serves it, whichever the path names.
	local    bool
	rules    rules
	required []string
	// configures is true if the keys of a VM's configuration are parameters too.
	configures bool
	serve      func(*Simulator, call) (reply, error)
}

const (
	tasksPath   = "nodes/{node}/tasks"
	qemuPath    = "nodes/{node}/qemu/{vmid}"
	storagePath = "nodes/{node}/storage/{storage}"
	uploadPath  = storagePath + "/upload"
)

var (
	pathRules   = rules{"node": nodeName, "vmid": validVMID, "storage": storageID, "upid": anyText, "volume": anyText, "userid": userID, "tokenid": tokenName, "pciid": pciID, "roleid": roleID}
	updateRules = rules{"delete": listOf(configID), "revert": listOf(configID), "digest": upTo(40), "force": boolean, "skiplock": boolean}
	contentType = format(`images|iso|rootdir|vztmpl|backup|snippets|import|none`, "invalid content type")
	// rootOnly are refused to every token, those of root too.
	rootOnly = []string{"skiplock", "keepActive", "migratedfrom", "migration_network", "migration_type", "stateuri", "force-cpu"}
	// newIn9 are unknown to version 8.
	newIn9 = []string{"with-conntrack-state", "allow-ksm"}
)

var endpoints = append([]endpoint{
	{method: http.MethodGet, path: "version", serve: (*Simulator).version},
	{method: http.MethodGet, path: "access/permissions", serve: (*Simulator).permissions, rules: rules{"path": anyText, "userid": anyText}},
	{method: http.MethodPost, path: userTokenPath, permit: mayModifyUsers, serve: (*Simulator).createToken, rules: newTokenRules},
	{method: http.MethodDelete, path: userTokenPath, permit: mayModifyUsers, serve: (*Simulator).deleteToken},
	{method: http.MethodPut, path: "access/acl", permit: mayModifyACL, serve: (*Simulator).updateACL, required: []string{"path", "roles", "users"}, rules: aclRules},
	{method: http.MethodPost, path: "access/roles", permit: onPath("/access", "Sys.Modify"), serve: (*Simulator).createRole, required: []string{"roleid"}, rules: roleRules},
	{method: http.MethodPut, path: "access/roles/{roleid}", permit: onPath("/access", "Sys.Modify"), serve: (*Simulator).updateRole, rules: rules{"privs": anyText, "append": boolean}},
	{method: http.MethodGet, path: "cluster/resources", serve: (*Simulator).resources, rules: rules{"type": oneOf("vm", "storage", "node", "sdn")}},
	{method: http.MethodGet, path: "cluster/nextid", serve: (*Simulator).nextID, rules: rules{"vmid": validVMID}},
	{method: http.MethodGet, path: "cluster/status", permit: onPath("/", "Sys.Audit"), serve: (*Simulator).clusterStatus},
	{method: http.MethodGet, path: "cluster/ha/status/current", permit: onPath("/", "Sys.Audit"), serve: (*Simulator).haStatus},
	{method: http.MethodGet, path: "cluster/replication", serve: (*Simulator).listReplications},
	{method: http.MethodGet, path: "cluster/options", serve: (*Simulator).clusterOptions},
	{method: http.MethodGet, path: "cluster/mapping/pci", serve: listMappings(mappedPCI)},
	{method: http.MethodGet, path: "cluster/mapping/usb", serve: listMappings(mappedUSB)},
	{method: http.MethodGet, path: "cluster/mapping/dir", serve: listMappings(mappedDir)},

	{method: http.MethodGet, path: "nodes/{node}/status", permit: onHost("Sys.Audit"), serve: (*Simulator).hostStatus},
	{method: http.MethodGet, path: "nodes/{node}/capabilities/qemu/cpu", local: true, serve: (*Simulator).listCPUModels},
	{method: http.MethodGet, path: "nodes/{node}/hardware/pci/{pciid}/mdev", permit: onPath("/", "Sys.Audit", "Sys.Modify"), serve: (*Simulator).listMediatedTypes},
	{method: http.MethodGet, path: "nodes/{node}/dns", permit: onHost("Sys.Audit"), serve: (*Simulator).resolver},
	{method: http.MethodGet, path: "nodes/{node}/network", serve: (*Simulator).listNetworks, rules: rules{"type": networkType}},

	{method: http.MethodGet, path: tasksPath, serve: (*Simulator).listTasks, rules: rules{
		"source": oneOf("archive", "active", "all"), "typefilter": anyText, "userfilter": anyText, "vmid": validVMID,
		"start": natural, "limit": natural, "since": natural, "until": natural, "errors": boolean,
		"statusfilter": listOf(format(`(?i)ok|error|warning|unknown`, "invalid status")),
	}},
	{method: http.MethodGet, path: tasksPath + "/{upid}/status", serve: (*Simulator).taskStatus},
	{method: http.MethodGet, path: tasksPath + "/{upid}/log", serve: (*Simulator).taskLog, rules: rules{"start": natural, "limit": natural}},
	{method: http.MethodDelete, path: tasksPath + "/{upid}", serve: (*Simulator).stopTask},

	{
		method: http.MethodPost, path: "nodes/{node}/qemu", serve: (*Simulator).create, configures: true,
		required: []string{"vmid"}, rules: rules{"vmid": validVMID, "pool": poolID},
	},
	{method: http.MethodPost, path: qemuPath + "/template", permit: onVM("VM.Allocate"), serve: (*Simulator).makeTemplate, rules: rules{"disk": driveName}},
	{method: http.MethodPost, path: qemuPath + "/clone", permit: mayClone, serve: (*Simulator).clone, required: []string{"newid"}, rules: rules{
		"newid": validVMID, "name": dnsName, "description": anyText, "pool": poolID, "full": boolean, "storage": storageID,
		"format": oneOf("raw", "qcow2", "vmdk"), "target": nodeName, "snapname": configID, "bwlimit": natural,
	}},
	{method: http.MethodGet, path: qemuPath + "/config", permit: onVM("VM.Audit"), serve: (*Simulator).readConfig, rules: rules{"current": boolean, "snapshot": configID}},
	{method: http.MethodGet, path: qemuPath + "/pending", permit: onVM("VM.Audit"), serve: (*Simulator).readPending},
	{method: http.MethodGet, path: qemuPath + "/snapshot", permit: onVM("VM.Audit"), serve: (*Simulator).listSnapshots},
	{method: http.MethodPut, path: qemuPath + "/config", permit: onVM(configPrivileges...), serve: (*Simulator).putConfig, configures: true, rules: updateRules},
	{
		method: http.MethodPost, path: qemuPath + "/config", permit: onVM(configPrivileges...), serve: (*Simulator).postConfig, configures: true,
		rules: updateRules.with(rules{"background_delay": integer(1, 30)}),
	},
	{method: http.MethodPut, path: qemuPath + "/resize", permit: onVM(configDisk), serve: (*Simulator).resize, required: []string{"disk", "size"}, rules: rules{
		"disk": driveName, "size": pattern(`\+?\d+(\.\d+)?[KMGT]?`), "digest": upTo(40), "skiplock": boolean,
	}},
	{method: http.MethodGet, path: qemuPath + "/migrate", permit: onVM("VM.Migrate"), serve: (*Simulator).preconditions, rules: rules{"target": nodeName}},
	{method: http.MethodPost, path: qemuPath + "/migrate", permit: onVM("VM.Migrate"), serve: (*Simulator).migrate, required: []string{"target"}, rules: rules{
		"target": nodeName, "online": boolean, "with-local-disks": boolean, "targetstorage": storageMapping, "bwlimit": natural,
		"force": boolean, "migration_network": anyText, "migration_type": oneOf("secure", "insecure"), "with-conntrack-state": boolean,
	}},
	{method: http.MethodDelete, path: qemuPath, permit: onVM("VM.Allocate"), serve: (*Simulator).destroy, rules: rules{
		"purge": boolean, "destroy-unreferenced-disks": boolean, "skiplock": boolean,
	}},

	{method: http.MethodGet, path: qemuPath + "/status/current", permit: onVM("VM.Audit"), serve: (*Simulator).currentStatus},
	{method: http.MethodPost, path: qemuPath + "/status/start", permit: onVM("VM.PowerMgmt"), serve: (*Simulator).start, rules: rules{
		"timeout": natural, "skiplock": boolean, "machine": anyText, "migratedfrom": nodeName, "stateuri": anyText, "force-cpu": anyText,
	}},
	{method: http.MethodPost, path: qemuPath + "/status/stop", permit: onVM("VM.PowerMgmt"), serve: (*Simulator).stop, rules: rules{
		"timeout": natural, "skiplock": boolean, "keepActive": boolean, "overrule-shutdown": boolean, "migratedfrom": nodeName,
	}},
	{method: http.MethodPost, path: qemuPath + "/status/shutdown", permit: onVM("VM.PowerMgmt"), serve: (*Simulator).shutdown, rules: rules{
		"timeout": natural, "skiplock": boolean, "keepActive": boolean, "forceStop": boolean,
	}},
	{method: http.MethodPost, path: qemuPath + "/status/reset", permit: onVM("VM.PowerMgmt"), serve: (*Simulator).reset, rules: rules{"skiplock": boolean}},
	{method: http.MethodGet, path: qemuPath + "/agent/network-get-interfaces", permit: mayAskAgent, serve: (*Simulator).agentInterfaces},

	{method: http.MethodGet, path: "nodes/{node}/storage", serve: (*Simulator).listStorages, rules: rules{
		"storage": storageID, "content": listOf(contentType), "enabled": boolean, "target": nodeName,
	}},
	{method: http.MethodGet, path: storagePath + "/status", permit: onStorage("Datastore.Audit", "Datastore.AllocateSpace"), serve: (*Simulator).storageStatus},
	{
		method: http.MethodPost, path: uploadPath, local: true, serve: (*Simulator).upload,
		required: []string{"content", "filename"},
		rules: rules{
			"content": oneOf(contentISO, "vztmpl", "import"), "filename": upTo(255),
			"checksum": anyText, "checksum-algorithm": oneOf(slices.Sorted(maps.Keys(checksums))...),
		},
	},
	{
		method: http.MethodPost, path: storagePath + "/download-url", permit: mayDownload, serve: (*Simulator).download,
		required: []string{"content", "filename", "url"},
		rules: rules{
			"content": oneOf(contentISO, "vztmpl", contentImport), "filename": upTo(255), "url": pattern(`https?://.*`),
			"checksum": anyText, "checksum-algorithm": oneOf(slices.Sorted(maps.Keys(checksums))...),
			"compression": anyText, "verify-certificates": boolean,
		},
	},
	{
		method: http.MethodGet, path: storagePath + "/content", permit: onStorage("Datastore.Audit", "Datastore.AllocateSpace"), serve: (*Simulator).listContent,
		rules: rules{"content": contentType, "vmid": validVMID},
	},
	{method: http.MethodDelete, path: storagePath + "/content/{volume}", serve: (*Simulator).deleteVolume, rules: rules{"delay": integer(1, 30)}},
}, setupEndpoints...)

func (r rules) with(more rules) rules {
	all := maps.Clone(r)
	maps.Copy(all, more)
	return all
}

// route returns the endpoint for a request and the parameters in its path, or nil.
func route(method, path string) (*endpoint, Params) {
	segments := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	for i := range endpoints {
		if e := &endpoints[i]; e.method == method {
			if params, matches := e.match(segments); matches {
				return e, params
			}
		}
	}
	return nil, nil
}

func (e *endpoint) match(segments []string) (Params, bool) {
	params := Params{}
	for part := range strings.SplitSeq(e.path, "/") {
		switch {
		case len(segments) == 0:
			return nil, false
		case part == "{volume}":
			params["volume"] = strings.Join(segments, "/")
			return params, true
		case part[0] == '{':
			params[strings.Trim(part, "{}")] = segments[0]
		case part != segments[0]:
			return nil, false
		}
		segments = segments[1:]
	}
	return params, len(segments) == 0
}

func (e *endpoint) permits(c call) error {
	if e.permit == nil {
		return nil
	}
	return e.permit(c)
}

func (e *endpoint) verify(params, fromPath Params, version int) error {
	problems := map[string]string{}
	for _, name := range e.required {
		if !params.has(name) {
			problems[name] = notOptional
		}
	}
	for name, value := range params {
		check := e.rules[name]
		if fromPath.has(name) {
			check = pathRules[name]
		} else if check == nil && e.configures {
			check = settingFor(name).rule
		}
		if check == nil || (version < 9 && slices.Contains(newIn9, name)) {
			problems[name] = notInSchema
		} else if strings.Contains(value, "\x00") {
			problems[name] = "type check ('string') failed - got ARRAY"
		} else if problem := check(value); problem != "" {
			// The problem of a property string names its key by the whole path.
			problems[name] = strings.Replace(problem, "format error\n", "format error\n"+name+".", 1)
		}
	}
	if len(problems) > 0 {
		return invalidFields(problems)
	}
	for _, name := range rootOnly {
		if params.has(name) && params[name] != "0" {
			return invalid(name, "Only root may use this option.")
		}
	}
	return nil
}
