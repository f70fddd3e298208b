package guest

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"testing"
)

// ignition has the shape of the kubeadm bootstrap provider's output, with a drop-in appended.
func ignition(dropin, commands string) string {
	file := func(path, source string) string {
		return fmt.Sprintf(`{"filesystem":"root","path":%q,"contents":{"source":%q,"verification":{}}}`, path, source)
	}
	const service = "[Unit]\n# Run only once.\nConditionPathExists=/etc/kubeadm.yml\n[Service]\nType=oneshot\nExecStart=/bin/bash /etc/kubeadm.sh\n[Install]\nWantedBy=multi-user.target\n"
	const kubeadm = "---\napiVersion: kubeadm.k8s.io/v1beta4\nkind: JoinConfiguration\nnodeRegistration: {name: 'n+${HOST}-$OTHER'}\n"
	return fmt.Sprintf(`{"ignition":{"config":{},"version":"2.3.0"},"storage":{"files":[%s,%s,%s]},"systemd":{"units":[%s,%s]}}`,
		file("/etc/kubeadm.sh", "data:,"+url.PathEscape("#!/bin/bash\nset -e\n"+commands+"\nkubeadm join --config /etc/kubeadm.yml \nmv /etc/kubeadm.yml /tmp/\n")),
		file("/etc/kubeadm.yml", "data:,"+url.PathEscape(kubeadm)),
		file("/etc/env", "data:;base64,"+base64.StdEncoding.EncodeToString([]byte("HOST=vm\nOTHER=\"a b\"\n"))),
		fmt.Sprintf(`{"name":"kubeadm.service","enabled":true,"contents":%q}`, service),
		fmt.Sprintf(`{"name":"kubeadm.service","dropins":[{"name":"10.conf","contents":%q}]}`, dropin))
}

const (
	withEnvironment = "[Service]\nEnvironmentFile=/etc/env\n"
	substitute      = "envsubst < /etc/kubeadm.yml > /etc/new\nmv -f /etc/new /etc/kubeadm.yml"
)

func TestVariablesAreFilledInOnlyIfTheConfigWouldDoSo(t *testing.T) {
	const filled, emptied, untouched = "n+vm-a b", "n+-", "n+${HOST}-$OTHER"
	for _, c := range []struct{ why, dropin, commands, name string }{
		{"the unit has the file, and the script substitutes", withEnvironment, substitute, filled},
		{"a copy is the input", withEnvironment, "cp -p /etc/kubeadm.yml /etc/in && envsubst </etc/in >/etc/kubeadm.yml; rm /etc/in", filled},
		{"the script exports the file", "", "set -a; . /etc/env; set +a\n" + substitute, filled},
		{"the script exports one variable", "", "source /etc/env\nexport HOST=\"${HOST}2\"\n" + substitute, "n+vm2-"},
		{"a format limits the variables", withEnvironment, strings.Replace(substitute, "<", "'$HOST' <", 1), "n+vm-$OTHER"},
		{"the unit sets a variable", "[Service]\nEnvironment=\"HOST=x y\"\nEnvironmentFile=-/none\n", substitute, "n+x y-"},
		{"nothing reads the file", "", substitute, emptied},
		{"the file is read and not exported", "", ". /etc/env\n" + substitute, emptied},
		{"the setting is in the wrong section", "[Unit]\nEnvironmentFile=/etc/env\n", substitute, emptied},
		{"nothing substitutes", withEnvironment, "", untouched},
		{"the result is not moved back", withEnvironment, "envsubst < /etc/kubeadm.yml > /etc/new", untouched},
		{"it is a comment", withEnvironment, "# " + substitute, untouched},
		{"it is conditional", withEnvironment, "if false; then\n" + substitute + "\nfi", untouched},
	} {
		if config, err := read(ignition(c.dropin, c.commands)); err != nil || config.NodeRegistration.Name != c.name {
			t.Errorf("%s: got %q, %v; want %q", c.why, config.NodeRegistration.Name, err, c.name)
		}
	}
}

func TestAWrongIgnitionConfigMeansNoNode(t *testing.T) {
	good := ignition(withEnvironment, substitute)
	for _, c := range []struct{ userData, says string }{
		{good[:len(good)-1], "not a valid Ignition config"},
		{strings.Replace(good, "2.3.0", "1.0.0", 1), "not a valid Ignition config"},
		{strings.Replace(good, `"config":{}`, `"config":{"replace":{"source":"https://config.invalid"}}`, 1), "no further config"},
		{strings.Replace(good, "data:;base64,", "https://file.invalid/,", 1), "only data URLs"},
		{strings.Replace(good, `"filesystem":"root",`, "", 1), "needs a filesystem"},
		{strings.Replace(good, `"enabled":true`, `"enabled":false`, 1), "no enabled unit"},
		{strings.Replace(good, `"dropins"`, `"mask":true,"dropins"`, 1), "no enabled unit"},
		{strings.Replace(good, "WantedBy", "Alias", 1), "no enabled unit"},
		{strings.Replace(good, `"/etc/kubeadm.yml"`, `"/etc/other.yml"`, 1), "no enabled unit"},
		{ignition("[Service]\nExecStart=\nExecStart=/bin/true\n", ""), "no enabled unit"},
		{ignition("", "exit 0"), "no enabled unit"},
		{ignition("[Service]\nEnvironmentFile=/none\n", substitute), "/none does not exist"},
		{ignition(withEnvironment, "envsubst < /etc/kubeadm.yml > /etc/kubeadm.yml"), "no JoinConfiguration"},
	} {
		if _, err := read(c.userData); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("got %v, want %q, for %s", err, c.says, c.userData)
		}
	}
}
