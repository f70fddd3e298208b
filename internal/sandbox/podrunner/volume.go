package podrunner

import (
	"path"
	"regexp"

	corev1 "k8s.io/api/core/v1"
)

// volume says where the files of a Pod's volume come from.
type volume struct {
	secret string
	// fromKey and fromAnnotation map the names of files. The first is nil for a whole Secret.
	fromKey, fromAnnotation map[string]string
}

var annotationField = regexp.MustCompile(`^metadata\.annotations\['(.+)'\]$`)

// volumeAt returns the zero volume if none is mounted there that the sandbox can fill.
func volumeAt(spec corev1.PodSpec, mountPath string) volume {
	for _, mount := range spec.Containers[0].VolumeMounts {
		if path.Clean(mount.MountPath) != mountPath || mount.SubPath != "" || mount.SubPathExpr != "" {
			continue
		}
		for _, v := range spec.Volumes {
			switch {
			case v.Name != mount.Name:
			case v.Secret != nil && len(v.Secret.Items) == 0:
				return volume{secret: v.Secret.SecretName}
			case v.Projected != nil:
				return projection(v.Projected.Sources)
			}
		}
	}
	return volume{}
}

func projection(sources []corev1.VolumeProjection) volume {
	v := volume{fromKey: map[string]string{}, fromAnnotation: map[string]string{}}
	for _, source := range sources {
		switch {
		case source.Secret != nil && v.secret == "" && len(source.Secret.Items) > 0:
			v.secret = source.Secret.Name
			for _, item := range source.Secret.Items {
				v.fromKey[item.Path] = item.Key
			}
		case source.DownwardAPI != nil:
			for _, item := range source.DownwardAPI.Items {
				if item.FieldRef == nil || !annotationField.MatchString(item.FieldRef.FieldPath) {
					return volume{}
				}
				v.fromAnnotation[item.Path] = annotationField.FindStringSubmatch(item.FieldRef.FieldPath)[1]
			}
		default:
			return volume{}
		}
	}
	return v
}

// files returns what a container would find in the volume.
func (v volume) files(pod *corev1.Pod, secret *corev1.Secret) map[string][]byte {
	if v.fromKey == nil {
		return secret.Data
	}
	files := map[string][]byte{}
	for name, key := range v.fromKey {
		if data, found := secret.Data[key]; found {
			files[name] = data
		}
	}
	for name, annotation := range v.fromAnnotation {
		files[name] = []byte(pod.Annotations[annotation])
	}
	return files
}
