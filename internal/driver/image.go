package driver

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// ImageKeeper is a Driver that makes the copies of an image from which its machines are made. It keeps the
// rules of this package. Its [Backend] has [Kinds.Image].
type ImageKeeper interface {
	// ImageSite says where copies can be, or why there can be none at all.
	ImageSite(ctx context.Context, image Image) (ImageSite, error)
	// PickCopy chooses the ID and the file for a copy on a host, and takes nothing. held is as in [Fleet].
	PickCopy(ctx context.Context, image Image, host string, held func(id string) bool) (infrav1.ImageCopy, error)
	// NextCopy proposes one step toward a complete copy whose file is gone (GoalRunning), or toward neither
	// copy nor file (GoalGone). It is Steady at the goal, and when the ID is someone else's.
	//
	// The instance's State is an [infrav1.ImageCopyPhase], and its Detail the progress of a download. Unlike a
	// machine's, a step that only reads may name a Task, which is then the one to wait for. The error is
	// [InstanceFailed] if the copy is to be given up, and wraps [ErrEverywhere] if another host would do no better.
	NextCopy(ctx context.Context, image Image, claimed infrav1.ImageCopy, goal Goal) (Step, error)
	// ListCopies finds the copies and the files that bear any image's mark. What it returns beside an error counts.
	ListCopies(ctx context.Context) ([]FoundCopy, error)
}

// Image is what a driver is told of an image.
type Image struct {
	// Object is of the back end's own kind. The driver must not change it, or read its claim.
	Object infrav1.Image
	// Claim is zero until the image has one of its own.
	Claim infrav1.ImageClaim
}

// ImageOf returns the view of an image. Its claim has only the failures that still count.
func ImageOf(object infrav1.Image) Image {
	image, claim := Image{Object: object}, object.Binding().Claim
	if claim != nil && claim.Mark == string(NewMark(claim.Token, object.GetNamespace(), object.GetName())) {
		settings := image.Settings()
		image.Claim = *claim
		image.Claim.Failures = slices.DeleteFunc(slices.Clone(claim.Failures), func(f infrav1.ImageFailure) bool { return f.Settings != settings })
	}
	return image
}

// Settings is the hash that a claim stores with each copy and failure.
func (i Image) Settings() string {
	const digits = 16
	text, _ := json.Marshal(i.Object.Settings()) // An API type always encodes.
	return Fingerprint(string(text))[:digits]
}

// ImageSite is where an image can have copies.
type ImageSite struct {
	// Shared is true if one copy serves every host.
	Shared bool
	// Hosts can get a copy now. Down are those that are known not to answer.
	Hosts, Down []string
}

// FoundCopy is a copy, or only a file, that bears an image's mark.
type FoundCopy struct {
	infrav1.ImageCopy
	Mark Mark
	// Namespace and Name are the image's. A file may show only the start of the name.
	Namespace, Name string
}

// ErrEverywhere marks the failure of a copy that would fail on any host.
var ErrEverywhere = errors.New("no other host would do better")

// Everywhere marks an error with ErrEverywhere, and keeps its text and its class.
func Everywhere(err error) error { return &everywhereError{err} }

type everywhereError struct{ error }

func (e *everywhereError) Unwrap() []error { return []error{e.error, ErrEverywhere} }
