package orphans

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/executor"
)

// addImages accounts for each copy by itself. An image from an old backup has the mark of copies that it does not know.
func addImages(ctx context.Context, reader client.Reader, known *owners, among []kinds.Kind[infrav1.Image]) error {
	for _, kind := range among {
		images, err := kind.List(ctx, reader)
		if err != nil && !meta.IsNoMatchError(err) {
			return err
		}
		for _, image := range images {
			known.objects[[2]string{kind.Name, kinds.Holder(image)}] = true
			claim := driver.ImageOf(image).Claim
			for _, c := range claim.Copies {
				known.copies[[2]string{claim.Mark, c.ID}], known.copies[[2]string{claim.Mark, c.File}] = true, true
			}
		}
	}
	return nil
}

func (o *owners) haveCopy(found driver.FoundCopy) bool {
	return o.copies[[2]string{string(found.Mark), cmp.Or(found.ID, found.File)}]
}

func (s *Result) listCopies(ctx context.Context, at *server) {
	if keeper, able := at.connection.(driver.ImageKeeper); able {
		var err error
		if at.copies, err = keeper.ListCopies(ctx); err != nil {
			s.addGap(at.Name, at.origin, fmt.Errorf("some templates or files could not be read, since %w", err))
		}
	}
}

func (s *Result) addCopies(ctx context.Context, at *server, known *owners, inScope func(holder string) bool) {
	for _, found := range at.copies {
		orphan := Orphan{
			Name: at.Name + "/" + found.ID, Type: Template, Backend: at.Name, Server: at.identity.Server, ID: found.ID, State: "an image's template on " + found.Host,
			Holder: found.Namespace + "/" + found.Name, Mark: string(found.Mark), server: at, copy: &found,
		}
		if found.ID == "" {
			orphan.Name, orphan.Type, orphan.ID, orphan.State = at.Name+"/"+found.Host+"/"+found.File, File, found.File, "an image's download"
		}
		orphan.HolderExists = known.objects[[2]string{at.Image.Name, orphan.Holder}]
		seenBefore := slices.ContainsFunc(s.Orphans, func(o Orphan) bool { return o.Mark == orphan.Mark && o.ID == orphan.ID })
		if seenBefore || !inScope(orphan.Holder) || known.haveCopy(found) {
			continue
		}
		// Its image may have removed it since the list was made.
		switch step, err := at.nextToRemove(ctx, found, nil); {
		case step.Result.Kind != driver.Steady, step.Instance.Mark == found.Mark:
			s.Orphans = append(s.Orphans, orphan)
		case err != nil:
			s.addGap(at.Name, at.origin, err)
		}
	}
}

// nextToRemove asks the driver as a deleted image would.
func (s *server) nextToRemove(ctx context.Context, found driver.FoundCopy, inFlight *infrav1.CallInFlight) (driver.Step, error) {
	image := driver.Image{Object: s.Image.New(), Claim: infrav1.ImageClaim{Claim: infrav1.Claim{Mark: string(found.Mark)}}}
	image.Object.SetNamespace(found.Namespace)
	image.Object.SetName(found.Name)
	found.Removing, found.CallInFlight = true, inFlight
	keeper, _ := s.connection.(driver.ImageKeeper)
	return keeper.NextCopy(ctx, image, found.ImageCopy, driver.GoalGone)
}

func releaseCopy(ctx context.Context, orphan Orphan, known *owners, tell func(string)) error {
	if known.haveCopy(*orphan.copy) {
		return errors.New("an image has claimed it in the meantime, so it is left alone")
	}
	r := release{server: orphan.server, claim: infrav1.Claim{ID: orphan.copy.ID, Mark: orphan.Mark}, tell: tell}
	r.next = func(ctx context.Context, _ driver.Goal) (driver.Step, error) {
		return r.nextToRemove(ctx, *orphan.copy, r.claim.CallInFlight)
	}
	_, err := r.pursue(ctx, driver.GoalGone, func(i driver.Instance) bool { return !executor.Owns(&r.claim, i) })
	return err
}
