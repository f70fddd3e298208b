package managerpods

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeyard/nodeyard/internal/sandbox/pki"
)

// CertManagerManifest installs the stand-in for cert-manager.
//
//go:embed cert-manager.yaml
var CertManagerManifest []byte

const (
	certManagerImage = "sandbox.invalid/cert-manager:stand-in"
	injectAnnotation = "cert-manager.io/inject-ca-from"
	caKey            = "ca.crt"
)

var injectable = []schema.GroupVersionKind{
	apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinitionList"),
	admissionv1.SchemeGroupVersion.WithKind("MutatingWebhookConfigurationList"),
	admissionv1.SchemeGroupVersion.WithKind("ValidatingWebhookConfigurationList"),
}

// certManager does what Cluster API needs of the real one: it issues Certificates, and gives
// webhooks their CA. It renews nothing.
type certManager struct {
	client.Client
	// injected has the generation that each object had after its injection.
	injected map[types.UID]int64
}

func (p *pod) startCertManager(ctx context.Context) error {
	access, err := p.access(ctx)
	if err != nil {
		return err
	}
	kube, err := client.New(access, client.Options{})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	p.cleanups = append(p.cleanups, running.Wait, stop)
	c := &certManager{kube, map[types.UID]int64{}}
	running.Go(func() {
		const interval = 2 * time.Second
		var last string
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			if err := c.sync(ctx); err != nil && ctx.Err() == nil && err.Error() != last {
				last = err.Error()
				log.Printf("cert-manager's stand-in on %s tries again: %v", p.node.Name, err)
			}
		}, interval)
	})
	return nil
}

func (c *certManager) sync(ctx context.Context) error {
	certificates := &unstructured.UnstructuredList{}
	certificates.SetGroupVersionKind(schema.GroupVersionKind{Group: "cert-manager.io", Version: "v1", Kind: "CertificateList"})
	err := c.List(ctx, certificates)
	authorities := map[string][]byte{}
	for _, certificate := range certificates.Items {
		ca, issueErr := c.issue(ctx, certificate)
		authorities[client.ObjectKeyFromObject(&certificate).String()], err = ca, errors.Join(err, issueErr)
	}
	for _, kind := range injectable {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind)
		err = errors.Join(err, c.List(ctx, list))
		for _, object := range list.Items {
			if ca := authorities[object.Annotations[injectAnnotation]]; ca != nil && c.injected[object.UID] != object.Generation {
				err = errors.Join(err, c.inject(ctx, &object, ca))
			}
		}
	}
	return err
}

// issue returns the CA of the Certificate's Secret.
func (c *certManager) issue(ctx context.Context, certificate unstructured.Unstructured) ([]byte, error) {
	name, _, _ := unstructured.NestedString(certificate.Object, "spec", "secretName")
	hosts, _, _ := unstructured.NestedStringSlice(certificate.Object, "spec", "dnsNames")
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: certificate.GetNamespace(), Name: name}}
	if err := c.Get(ctx, client.ObjectKeyFromObject(secret), secret); !apierrors.IsNotFound(err) {
		return secret.Data[caKey], err
	}
	ca, err := pki.NewCA(name)
	if err != nil {
		return nil, err
	}
	pair, err := ca.Issue(pki.Identity{Name: certificate.GetName(), Hosts: hosts})
	if err != nil {
		return nil, err
	}
	secret.Type, secret.Data = corev1.SecretTypeTLS, map[string][]byte{corev1.TLSCertKey: pair.Cert, corev1.TLSPrivateKeyKey: pair.Key, caKey: ca.Cert}
	if err := c.Create(ctx, secret); err != nil {
		return nil, err
	}
	return ca.Cert, nil
}

func (c *certManager) inject(ctx context.Context, metadata *metav1.PartialObjectMetadata, ca []byte) error {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(metadata.GroupVersionKind())
	if err := c.Get(ctx, client.ObjectKeyFromObject(metadata), object); err != nil {
		return err
	}
	var operations []map[string]any
	add := func(parent string) {
		operations = append(operations, map[string]any{"op": "add", "path": parent + "/clientConfig/caBundle", "value": ca})
	}
	if _, converts, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "conversion", "webhook"); converts {
		add("/spec/conversion/webhook")
	}
	webhooks, _ := object.Object["webhooks"].([]any)
	for i := range webhooks {
		add(fmt.Sprint("/webhooks/", i))
	}
	patch, err := json.Marshal(operations)
	if err == nil && len(operations) > 0 {
		err = c.Patch(ctx, object, client.RawPatch(types.JSONPatchType, patch))
	}
	if err == nil {
		c.injected[object.GetUID()] = object.GetGeneration()
	}
	return err
}
