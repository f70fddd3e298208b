// Package protection keeps a Secret's data available for as long as something depends on it.
//
// A finalizer alone would keep a deleted Secret's name taken, and its manager from making it again.
// So the finalizer holds the Secret only until a copy exists, which then stands in for it.
package protection

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// Copies are found by this label and this part of their names, so neither must change.
const (
	copyLabel = "nodeyard.io/kept-for"
	copyInfix = ".kept-for-"
)

// ErrGoing means that a Secret was deleted before anything depended on it.
var ErrGoing = errors.New("the Secret is being deleted")

// ErrReservedName means that a Secret is named as a copy is.
var ErrReservedName = errors.New("its name has the suffix that Nodeyard reserves for its own copies: use the name without " + copyInfix + "…, or another name")

// Use is what a Secret is to those who name it.
type Use int

// The uses of a Secret.
const (
	Unused Use = iota
	// Named: an object refers to it, and would miss it after a move.
	Named
	// Needed: something could not be deleted without it.
	Needed
)

// Protector keeps the Secrets of one kind of user.
type Protector struct {
	// Client reads from the cache, which has only the metadata of Secrets.
	Client client.Client
	Live   client.Reader
	// User is that kind's name in labels and in the names of copies.
	User      string
	Finalizer string
	// Moves is true if `clusterctl move` takes those users along, and so must take their Secrets.
	Moves bool
	// Namespace is the only one whose users the manager sees, or empty if it sees all.
	Namespace string
	UseOf     func(ctx context.Context, reader client.Reader, secret client.ObjectKey) (Use, error)

	// holding keeps a finalizer from being removed while something that needs it is being recorded.
	holding     *semaphore.Weighted
	holdingMade sync.Once
	// served has the keys of the copies that this process has seen needed.
	served sync.Map
}

// Metadata returns an empty object into which a Secret's metadata can be read.
func Metadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
}

// Original returns the key of the Secret that key stands for, which is key itself unless that is a copy's.
func (p *Protector) Original(key client.ObjectKey) client.ObjectKey {
	key.Name = strings.TrimSuffix(key.Name, copyInfix+p.User)
	return key
}

// copyKey reports false for a Secret whose name leaves no room.
func (p *Protector) copyKey(key client.ObjectKey) (client.ObjectKey, bool) {
	key.Name += copyInfix + p.User
	return key, len(key.Name) <= validation.DNS1123SubdomainMaxLength
}

// Find returns the cached metadata of a Secret or, if that is gone, of its copy.
func (p *Protector) Find(ctx context.Context, key client.ObjectKey) (*metav1.PartialObjectMetadata, error) {
	found := Metadata()
	return found, p.get(ctx, p.Client, key, found)
}

// Read is Find for the whole Secret, past the cache.
func (p *Protector) Read(ctx context.Context, key client.ObjectKey) (*corev1.Secret, error) {
	found := &corev1.Secret{}
	return found, p.get(ctx, p.Live, key, found)
}

func (p *Protector) get(ctx context.Context, reader client.Reader, key client.ObjectKey, into client.Object) error {
	err := reader.Get(ctx, key, into)
	if !apierrors.IsNotFound(err) {
		return err
	}
	if found, copyErr := p.getCopy(ctx, reader, key, into); found || copyErr != nil {
		return copyErr
	}
	return err
}

func (p *Protector) getCopy(ctx context.Context, reader client.Reader, original client.ObjectKey, into client.Object) (bool, error) {
	key, fits := p.copyKey(original)
	if !fits {
		return false, nil
	}
	err := reader.Get(ctx, key, into)
	return err == nil && into.GetLabels()[copyLabel] == p.User, client.IgnoreNotFound(err)
}

// The ways to take the lock.
const shared, exclusive = 1, math.MaxInt64

// lock is held across requests, so its caller must be able to stop waiting for it.
func (p *Protector) lock(ctx context.Context, weight int64) (unlock func(), err error) {
	p.holdingMade.Do(func() { p.holding = semaphore.NewWeighted(exclusive) })
	return func() { p.holding.Release(weight) }, p.holding.Acquire(ctx, weight)
}

// Hold protects a Secret, and then calls record, which must store what makes it Needed.
func (p *Protector) Hold(ctx context.Context, key client.ObjectKey, record func() error) error {
	if p.Original(key) != key {
		return fmt.Errorf("the Secret %s cannot be used, since %w", key, ErrReservedName)
	}
	unlock, err := p.lock(ctx, shared)
	if err != nil {
		return err
	}
	defer unlock()
	secret := Metadata()
	if err := p.get(ctx, p.Live, key, secret); err != nil {
		return fmt.Errorf("reading Secret %s: %w", key, err)
	}
	if !secret.DeletionTimestamp.IsZero() && !controllerutil.ContainsFinalizer(secret, p.Finalizer) {
		return ErrGoing
	}
	if err := p.mark(ctx, secret, Needed); err != nil {
		return err
	}
	return record()
}
