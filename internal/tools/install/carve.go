package install

import (
	"errors"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// wholeName is that of the whole installation's Deployment, account, main role and its binding.
const wholeName = "nodeyard-manager"

// overridesPolicy is about Clusters of the classes for Proxmox and MAAS.
const overridesPolicy = "nodeyard-class-overrides"

// managerName takes its place in a part.
func (p Part) managerName() string { return p.Provider() + "-manager" }

// carve keeps what a part needs of the whole, under names of its own.
func (p Part) carve(whole []Object) ([]Object, error) {
	rules, err := p.rules(whole)
	var own []Object
	for _, object := range whole {
		if p.needs(object) {
			own, err = append(own, object), errors.Join(err, p.adapt(object, rules))
		}
	}
	return own, err
}

func (p Part) needs(object Object) bool {
	switch object.GetKind() {
	case "Namespace":
		return true
	case "CustomResourceDefinition":
		return ownerOf(object.GetName()) == p
	case "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding":
		if object.GetName() == overridesPolicy {
			return p == WorkersOnProxmox || p == WorkersOnMAAS
		}
		return p != Shared && p != Pools
	case "ClusterRole", "ClusterRoleBinding":
		return p != Shared && object.GetName() == wholeName
	default:
		return p != Shared
	}
}

func (p Part) adapt(object Object, rules []rbacv1.PolicyRule) error {
	policyName := p.Provider() + strings.TrimPrefix(object.GetName(), All.Provider())
	switch object.GetKind() {
	case "Namespace", "CustomResourceDefinition":
		return nil
	case "ValidatingAdmissionPolicy":
		return edit(object, func(policy *admissionv1.ValidatingAdmissionPolicy) {
			if rule := &policy.Spec.MatchConstraints.ResourceRules[0]; policy.Name != overridesPolicy {
				rule.Resources = slices.DeleteFunc(rule.Resources, func(resource string) bool { return ownerOf(resource) != p })
			}
			policy.Name = policyName
		})
	case "ValidatingAdmissionPolicyBinding":
		return edit(object, func(binding *admissionv1.ValidatingAdmissionPolicyBinding) {
			binding.Name, binding.Spec.PolicyName = policyName, policyName
		})
	case "ClusterRole":
		return edit(object, func(role *rbacv1.ClusterRole) { role.Name, role.Rules = p.managerName(), rules })
	case "ClusterRoleBinding", "RoleBinding":
		return edit(object, func(binding *rbacv1.RoleBinding) {
			binding.Name, binding.RoleRef.Name, binding.Subjects[0].Name = p.managerName(), p.managerName(), p.managerName()
		})
	case "Deployment":
		return edit(object, p.adaptDeployment)
	default:
		object.SetName(p.managerName())
		return nil
	}
}

func (p Part) adaptDeployment(d *appsv1.Deployment) {
	pod := &d.Spec.Template
	d.Name, pod.Spec.ServiceAccountName = p.managerName(), p.managerName()
	for _, labels := range []map[string]string{d.Labels, d.Spec.Selector.MatchLabels, pod.Labels} {
		labels["app.kubernetes.io/component"] = string(p)
	}
	container := &pod.Spec.Containers[0]
	container.Args = append(container.Args, "--leader-elect-resource-name="+p.managerName(), "--backends="+string(p))
	if p != Pools {
		container.Args = append(container.Args, "--beside-other-managers")
	}
}

func setImage(deployment Object, image string) error {
	return edit(deployment, func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Image = image })
}

// edit changes an object through its type.
func edit[T any](object Object, change func(*T)) error {
	typed := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed); err != nil {
		return err
	}
	change(typed)
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	unstructured.RemoveNestedField(content, "status")
	object.Object = content
	return err
}
