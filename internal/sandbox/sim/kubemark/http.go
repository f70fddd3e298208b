package kubemark

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
)

var route = regexp.MustCompile(`^/api/v1/(?:namespaces/([^/]+)/)?(secrets|pods)(?:/([^/]+))?$`)

type object interface {
	metav1.Object
	runtime.Object
}

// call is one request. body is nil if it has none.
type call struct {
	*http.Request
	resource        schema.GroupResource
	namespace, name string
	body            runtime.Object
}

func (c call) id() string { return c.namespace + "/" + c.name }

// ServeHTTP implements http.Handler.
func (s *Simulator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.progress()
	s.calls++
	reply, refusal := s.serve(r)
	w.Header().Set("Content-Type", "application/json")
	if refusal != nil {
		refusal.ErrStatus.APIVersion, refusal.ErrStatus.Kind = "v1", "Status"
		reply = &refusal.ErrStatus
		w.WriteHeader(int(refusal.ErrStatus.Code))
	}
	_ = json.NewEncoder(w).Encode(reply)
}

func (s *Simulator) serve(r *http.Request) (runtime.Object, *apierrors.StatusError) {
	parts := route.FindStringSubmatch(r.URL.Path)
	switch {
	case r.Header.Get("Authorization") != "Bearer "+Token:
		return nil, apierrors.NewUnauthorized("Unauthorized")
	case parts == nil:
		return nil, apierrors.NewBadRequest("the simulator does not serve " + r.URL.Path)
	}
	c := call{Request: r, namespace: parts[1], resource: corev1.Resource(parts[2]), name: parts[3]}
	if data, _ := io.ReadAll(r.Body); len(data) > 0 {
		var err error
		if c.body, _, err = scheme.Codecs.UniversalDeserializer().Decode(data, nil, nil); err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
	}
	switch {
	case r.Method == http.MethodGet && c.name == "":
		return s.list(c)
	case parts[2] == "pods":
		return handle(s, c, s.cluster.Pods)
	default:
		return handle(s, c, s.cluster.Secrets)
	}
}

func (s *Simulator) list(c call) (runtime.Object, *apierrors.StatusError) {
	selector, err := labels.Parse(c.URL.Query().Get("labelSelector"))
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	asked := func(o metav1.ObjectMeta) bool {
		return (c.namespace == "" || o.Namespace == c.namespace) && selector.Matches(labels.Set(o.Labels))
	}
	if c.resource.Resource == "pods" {
		list := &corev1.PodList{}
		for _, id := range slices.Sorted(maps.Keys(s.cluster.Pods)) {
			if pod := s.cluster.Pods[id]; asked(pod.ObjectMeta) {
				list.Items = append(list.Items, *pod)
			}
		}
		return list, nil
	}
	list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "meta.k8s.io/v1", Kind: "PartialObjectMetadataList"}}
	for _, id := range slices.Sorted(maps.Keys(s.cluster.Secrets)) {
		if secret := s.cluster.Secrets[id]; asked(secret.ObjectMeta) {
			list.Items = append(list.Items, metav1.PartialObjectMetadata{ObjectMeta: secret.ObjectMeta})
		}
	}
	return list, nil
}

func handle[T object](s *Simulator, c call, store map[string]T) (runtime.Object, *apierrors.StatusError) {
	sent, isObject := c.body.(T)
	if c.Method == http.MethodPost && isObject {
		c.name = sent.GetName()
	}
	stored, exists := store[c.id()]
	options, _ := c.body.(*metav1.DeleteOptions)
	switch {
	case c.Method == http.MethodPost && exists:
		return nil, apierrors.NewAlreadyExists(c.resource, c.name)
	case c.Method == http.MethodPost && isObject:
		if refusal := s.admit(c, sent); refusal != nil {
			return nil, refusal
		}
	case !exists:
		return nil, apierrors.NewNotFound(c.resource, c.name)
	case c.Method == http.MethodGet:
		return stored, nil
	case c.Method == http.MethodPut && isObject && sent.GetResourceVersion() == stored.GetResourceVersion():
		s.judgeChange(stored)
	case c.Method == http.MethodDelete && (options == nil || options.Preconditions == nil || *options.Preconditions.UID == stored.GetUID()):
		s.delete(c, stored)
		return &metav1.Status{Status: metav1.StatusSuccess}, nil
	default:
		return nil, apierrors.NewConflict(c.resource, c.name, errors.New("the object has been modified"))
	}
	s.serial++
	sent.SetResourceVersion(strconv.Itoa(s.serial))
	store[c.id()] = sent
	return sent, nil
}

func (s *Simulator) admit(c call, created object) *apierrors.StatusError {
	switch created := created.(type) {
	case *corev1.Secret:
		s.judgeSecret(created)
	case *corev1.Pod:
		if s.cluster.Refusal != "" {
			return apierrors.NewForbidden(c.resource, c.name, errors.New(s.cluster.Refusal))
		}
		created.Status.Phase = corev1.PodPending
	}
	created.SetUID(types.UID("uid-" + strconv.Itoa(s.serial)))
	created.SetCreationTimestamp(metav1.Now())
	return nil
}

func (s *Simulator) delete(c call, stored object) {
	s.judgeChange(stored)
	switch pod := s.cluster.Pods[c.id()]; {
	case c.resource.Resource == "secrets":
		if pod != nil && pod.Status.Phase == corev1.PodRunning {
			s.violate("deleted the identity %s while its Pod ran", c.id())
		}
		delete(s.cluster.Secrets, c.id())
	case pod.DeletionTimestamp == nil:
		pod.DeletionTimestamp = new(metav1.NewTime(time.Now().Add(stopTime)))
	}
}
