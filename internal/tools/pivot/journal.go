package pivot

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/nodeyard/nodeyard/internal/tools/statefile"
)

// Stage says which cluster holds the objects.
type Stage string

const (
	// NotStarted means that there is no bootstrap cluster yet.
	NotStarted Stage = ""
	// InBootstrap means that the bootstrap cluster holds the objects, or is about to.
	InBootstrap Stage = "Bootstrap"
	// Moving means that either cluster may hold objects. Nothing must be applied, and only Finish goes on.
	Moving Stage = "Moving"
	// SelfManaged means that the cluster holds its own objects.
	SelfManaged Stage = "SelfManaged"
)

const journalFile = "pivot.json"

// journal is written before the step that it announces.
type journal struct {
	Stage Stage `json:"stage,omitempty"`
	// Image is nil before the first push.
	Image *pushedImage `json:"image,omitempty"`
	// Claims are those that the bootstrap cluster held when the latest move began.
	Claims []claim `json:"claims,omitempty"`
	// Arrived is true once all of Claims have been seen in the new cluster, which may since have replaced machines.
	Arrived bool `json:"arrived,omitempty"`
}

// StageOf reads the stage of the cluster that has this directory, and makes nothing.
func StageOf(dir string) (Stage, error) {
	stored, err := readJournal(dir)
	return stored.Stage, err
}

func readJournal(dir string) (journal, error) {
	path := filepath.Join(dir, journalFile)
	stored, err := statefile.Load[journal](path)
	if err == nil && !slices.Contains([]Stage{NotStarted, InBootstrap, Moving, SelfManaged}, stored.Stage) {
		err = fmt.Errorf("this nodeyard does not know the stage %q", stored.Stage)
	}
	if err != nil {
		return journal{}, fmt.Errorf("cannot read %s (%w): restore it, or use the nodeyard that wrote it", path, err)
	}
	return stored, nil
}

func (p *Pivot) record(change func(*journal)) error {
	next := p.journal
	change(&next)
	err := statefile.Save(p.path(journalFile), next)
	if err == nil {
		p.journal = next
	}
	return err
}
