package podrunner

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
)

var passed = []string{"--morph=kubelet", "--name=n1", "--use-host-image-service=false", "--extended-resources=cpu=1,memory=4G", "--node-labels=a=b"}

func hollowPod() corev1.PodSpec {
	return corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyAlways,
		Containers: []corev1.Container{{
			Command: []string{"/kubemark"}, Args: append([]string{"--kubeconfig=/kubeconfig/kubeconfig"}, passed...),
			VolumeMounts: []corev1.VolumeMount{{Name: "tmp", MountPath: "/tmp"}, {Name: "access", MountPath: "/kubeconfig"}},
		}},
		Volumes: []corev1.Volume{
			{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
			{Name: "access", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "s"}}},
		},
	}
}

func TestOnlyKubemarkWithHarmlessFlagsIsAdmitted(t *testing.T) {
	if got, err := admit(hollowPod()); err != nil || !slices.Equal(got.args, passed) || got.secret != "s" || got.node != "n1" {
		t.Errorf("got %+v, %v", got, err)
	}
	arg := func(arg string) func(*corev1.PodSpec) {
		return func(s *corev1.PodSpec) { s.Containers[0].Args = append(s.Containers[0].Args, arg) }
	}
	for want, change := range map[string]func(*corev1.PodSpec){
		`"--cert-dir"`:                        arg("--cert-dir=/x"),
		`"--bootstrap-kubeconfig"`:            arg("--bootstrap-kubeconfig=/x"),
		`"--kubelet-port"`:                    arg("--kubelet-port=1"),
		`"--node-labels"`:                     arg("--node-labels"),
		`"word"`:                              arg("word"),
		"with --morph=kubelet":                arg("--morph=proxy"),
		"with --use-host-image-service=false": arg("--use-host-image-service=true"),
		"not a valid Node name":               arg("--name=a\nb"),
		"mounted at /other":                   arg("--kubeconfig=/kubeconfig/../other/x"),
		"mounted at /tmp":                     arg("--kubeconfig=/tmp/x"),
		`"--log-file"`:                        func(s *corev1.PodSpec) { s.Containers[0].Command = []string{"/kubemark", "--log-file=/x"} },
		"no command but":                      func(s *corev1.PodSpec) { s.Containers[0].Command = []string{"/other"} },
		"no init container":                   func(s *corev1.PodSpec) { s.InitContainers = s.Containers },
		"a whole Secret":                      func(s *corev1.PodSpec) { s.Volumes[1].Secret.Items = []corev1.KeyToPath{{Key: "a", Path: "b"}} },
		`remove the volume "tmp"`: func(s *corev1.PodSpec) {
			s.Volumes[0].VolumeSource = corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/x"}}
		},
	} {
		spec := hollowPod()
		change(&spec)
		if _, err := admit(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// secretWith takes further fields of the cluster, and those of the user.
func secretWith(cluster, user string) map[string][]byte {
	return map[string][]byte{"cert.pem": []byte("identity"), "other": []byte("unused"), "kubeconfig": fmt.Appendf(nil, `
current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: "https://api.invalid", %s}}]
users: [{name: u, user: {%s}}, {name: idle, user: {exec: {command: plugin}}}]
`, cluster, user)}
}

func TestAKubeconfigThatReachesOutIsRefused(t *testing.T) {
	p, _ := admit(hollowPod())
	for want, secret := range map[string]map[string][]byte{
		"no exec":           secretWith("", "exec: {command: plugin}"),
		"auth-provider":     secretWith("", "auth-provider: {name: oidc}"),
		"no tokenFile":      secretWith("", "tokenFile: /x"),
		"no proxy-url":      secretWith(`proxy-url: "http://proxy.invalid"`, ""),
		"at /x/ca.crt":      secretWith("certificate-authority: /x/ca.crt", ""),
		"at /x/cert.pem":    secretWith("", "client-key: /kubeconfig/../x/cert.pem"),
		"at /kubeconfig/no": secretWith("", "client-key: /kubeconfig/no"),
		// The real kubemark fails on this one too.
		"at /cert.pem":     secretWith("", "client-certificate: cert.pem"),
		"is missing":       {},
		"not a kubeconfig": {"kubeconfig": []byte("{")},
	} {
		if _, err := p.readAccess(secret); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAKubeconfigIsRebuiltToLeadThroughTheGateway(t *testing.T) {
	spec, dir := hollowPod(), t.TempDir()
	spec.Containers[0].WorkingDir = "/kubeconfig"
	p, _ := admit(spec)
	a, err := p.readAccess(secretWith("certificate-authority-data: Y2E=", "client-certificate: cert.pem, client-key: /kubeconfig/cert.pem"))
	if err == nil {
		err = a.write(dir, dir, "http://gateway.invalid")
	}
	if err != nil {
		t.Fatal(err)
	}
	config, err := clientcmd.LoadFromFile(filepath.Join(dir, kubeconfigFile))
	if err != nil {
		t.Fatal(err)
	}
	current := config.Contexts[config.CurrentContext]
	cluster, user := config.Clusters[current.Cluster], config.AuthInfos[current.AuthInfo]
	if cluster.Server != "https://api.invalid" || cluster.ProxyURL != "http://gateway.invalid" || string(cluster.CertificateAuthorityData) != "ca" {
		t.Errorf("got %+v", cluster)
	}
	identity, _ := os.ReadFile(user.ClientKey)
	if files, _ := os.ReadDir(dir); string(identity) != "identity" || len(files) != 2 || len(config.AuthInfos) != 1 {
		t.Errorf("got the identity %q, the files %v and %d users", identity, files, len(config.AuthInfos))
	}
}

func TestAProjectedVolumeHoldsOnlyWhatItNames(t *testing.T) {
	spec := hollowPod()
	spec.Volumes[1].VolumeSource = corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
		{Secret: &corev1.SecretProjection{LocalObjectReference: corev1.LocalObjectReference{Name: "s"}, Items: []corev1.KeyToPath{{Key: "cert.pem", Path: "id"}}}},
		{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{{Path: "kubeconfig", FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['a/b']"}}}}},
	}}}
	p, err := admit(spec)
	pod := &corev1.Pod{}
	pod.Annotations = map[string]string{"a/b": "annotated"}
	if got := fmt.Sprintf("%s", p.files(pod, &corev1.Secret{Data: secretWith("", "")})); err != nil || got != "map[id:identity kubeconfig:annotated]" {
		t.Errorf("got %s, %v", got, err)
	}
}
