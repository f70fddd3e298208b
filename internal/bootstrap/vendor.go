package bootstrap

import (
	"bytes"
	"errors"
	"regexp"
)

// vendorConfig is where cloud-init stores the cloud-config that it made of the vendor data.
const vendorConfig = "/var/lib/cloud/instance/vendor-cloud-config.txt"

// applyVendorData writes the vendor's files and runs its commands, with cloud-init's own Python,
// which is sure to have a YAML parser. It knows only files whose content is plain text.
const applyVendorData = `$(sed -n '1s/^#!//p' "$(command -v cloud-init)") -c '
# Added by Nodeyard: the lists of this file hide those of the vendor data.
import os, subprocess, sys, yaml
vendor = os.path.exists(sys.argv[1]) and yaml.safe_load(open(sys.argv[1])) or dict()
for file in vendor.get("write_files") or []:
    mode = file.get("permissions", 0o644)
    os.makedirs(os.path.dirname(file["path"]), exist_ok=True)
    with open(file["path"], "w") as out:
        os.chmod(file["path"], int(mode, 8) if isinstance(mode, str) else mode)
        out.write(file.get("content", ""))
for command in vendor.get("runcmd") or []:
    subprocess.call(command, shell=isinstance(command, str))
' ` + vendorConfig

var hidesVendorData = regexp.MustCompile(`\b(` + keyFiles + `|` + keyCommands + `)\b`)

// KeepVendorData returns data whose first command applies the vendor data's write_files and runcmd.
//
// cloud-init drops those lists if the user data has its own. No merge_how in the user data changes
// that, since only the vendor data's is used between the two. Data that hides nothing is returned
// byte for byte.
func KeepVendorData(data []byte) ([]byte, error) {
	if kind := detect(data); kind == formatIgnition || kind == formatTalos || bytes.HasPrefix(data, []byte("#!")) || !hidesVendorData.Match(data) {
		return data, nil
	}
	doc, err := parseDocument(data)
	if err == nil {
		data, err = doc.extend([]extension{{key: keyCommands, before: []string{quote(applyVendorData)}}})
	}
	if refusal, ok := errors.AsType[*unsupportedError](err); ok {
		err = errors.New("the bootstrap data " + refusal.cause)
	}
	if err != nil {
		return nil, err
	}
	return data, nil
}
