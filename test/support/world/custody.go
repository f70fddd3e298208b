package world

import (
	"slices"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/controller/kinds"
)

func (w *World) noteClaim(machine infrav1.Machine) {
	mark := ""
	if claim := kinds.OwnClaim(machine); claim != nil {
		mark = claim.Mark
	}
	w.custody.Exists(kinds.Holder(machine), mark)
}

// judgeEnd comes after the manager has written a machine. If that let it go, nothing may be left under any mark that it had.
func (w *World) judgeEnd(machine infrav1.Machine) {
	if w.Rig == nil || machine.GetDeletionTimestamp() == nil || slices.Contains(machine.GetFinalizers(), machine.LifecycleFinalizer()) {
		return
	}
	_, abandoned := machine.GetAnnotations()[infrav1.AbandonAnnotation]
	w.custody.Ended(kinds.Holder(machine), abandoned)
	leaks := w.custody.Leaks(w.Rig.Held())
	// Each machine is judged once, as it goes.
	w.custody.Ended(kinds.Holder(machine), true)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.leaks = append(w.leaks, leaks...)
}
