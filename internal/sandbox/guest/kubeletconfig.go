package guest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

const defaultKubeletConfiguration = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"

// kubeletPatchName is kubeadm's rule for the name of a patch file. The group is the patch's type.
var kubeletPatchName = regexp.MustCompile(`^kubeletconfiguration[^.+]*(\+[^.]*)?.*\.(?:json|yaml)$`)

// serverTLSBootstrap reports whether the kubelet asks the cluster for its serving certificate. Its
// flag beats the machine's patches, which beat the cluster's KubeletConfiguration.
func serverTLSBootstrap(clusterWide []byte, kubeadm kubeadmConfig, written files) (bool, error) {
	document, err := patchKubeletConfiguration(clusterWide, kubeadm.Patches.Directory, written)
	if err != nil {
		return false, err
	}
	return asksForServingCertificate(document, kubeadm.NodeRegistration.KubeletExtraArgs)
}

// asksForServingCertificate takes a KubeletConfiguration in JSON, and the kubelet's flags.
func asksForServingCertificate(document []byte, args arguments) (bool, error) {
	var config struct {
		ServerTLSBootstrap bool `json:"serverTLSBootstrap"`
	}
	// Like the kubelet's, this decoder minds the case of a key.
	if err := json.Unmarshal(document, &config); err != nil {
		return false, fmt.Errorf("the KubeletConfiguration is invalid: %w", err)
	}
	flag := args.get("rotate-server-certificates")
	if flag == "" {
		return config.ServerTLSBootstrap, nil
	}
	on, err := strconv.ParseBool(flag)
	if err != nil {
		return false, fmt.Errorf("the kubelet's --rotate-server-certificates: %w", err)
	}
	return on, nil
}

// patchKubeletConfiguration applies the patches in a directory in the order of their names, and returns JSON.
func patchKubeletConfiguration(document []byte, directory string, written files) ([]byte, error) {
	if len(document) == 0 {
		document = []byte(defaultKubeletConfiguration)
	}
	document, err := yaml.YAMLToJSON(document)
	if err != nil || directory == "" {
		return document, err
	}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		parts := kubeletPatchName.FindStringSubmatch(path.Base(name))
		if parts == nil || !strings.HasPrefix(name, path.Clean(directory)+"/") {
			continue
		}
		if document, err = applyPatches(document, parts[1], written[name]); err != nil {
			return nil, fmt.Errorf("the patch %s: %w", name, err)
		}
	}
	return document, nil
}

func applyPatches(document []byte, patchType string, file []byte) ([]byte, error) {
	for reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(file))); ; {
		patch, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return document, nil
		}
		if err == nil {
			patch, err = yaml.YAMLToJSON(patch)
		}
		if err == nil && string(patch) != "null" {
			document, err = applyPatch(document, patchType, patch)
		}
		if err != nil {
			return nil, err
		}
	}
}

func applyPatch(document []byte, patchType string, patch []byte) ([]byte, error) {
	switch patchType {
	case "", "+strategic", "+merge":
		// The two differ only in lists, of which a guest reads none.
		return jsonpatch.MergePatch(document, patch)
	case "+json":
		operations, err := jsonpatch.DecodePatch(patch)
		if err != nil {
			return nil, err
		}
		// The real document has kubeadm's defaults, so only what concerns our key can be judged here.
		return slices.DeleteFunc(operations, func(o jsonpatch.Operation) bool {
			target, _ := o.Path()
			return target != "/serverTLSBootstrap"
		}).Apply(document)
	default:
		return nil, errors.New("its type must be +strategic, +merge or +json")
	}
}
