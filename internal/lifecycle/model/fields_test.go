package model

import (
	"reflect"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/lifecycle"
)

// domains are the values that a field of each type is given. The zero value comes first.
var domains = [][]any{
	{false, true},
	// A decision only asks whether a text is empty, and whether a count is zero or has reached another.
	{"", "some text"},
	{driver.Mark(""), driver.Mark("some mark")},
	{lifecycle.Status{}, lifecycle.Status{Reason: "some reason"}},
	{0, 1, 2},
	{
		driver.Phase(""), driver.Absent, driver.Foreign, driver.Free, driver.Held, driver.Provisioning, driver.Running,
		driver.Failed, driver.Releasing, driver.Quarantined, driver.OutOfService,
	},
	{driver.Power(""), driver.PowerOn, driver.PowerOff, driver.PowerUnknown},
	{
		driver.Goal(""), driver.GoalObserved, driver.GoalRunning, driver.GoalGone, driver.GoalOff, driver.GoalOn,
		driver.GoalMarked, driver.GoalBootstrapRemoved, driver.GoalMaintained, driver.GoalDisabled, driver.GoalMoved,
	},
	{infrav1.MoveStage(""), infrav1.MoveRequested, infrav1.MoveMigrating},
	{infrav1.RebootStage(""), infrav1.RebootRequested, infrav1.RebootPoweringOff, infrav1.RebootFenced, infrav1.RebootPoweringOn},
	{lifecycle.Unseen, lifecycle.FromList, lifecycle.Fresh},
	{lifecycle.Steady, lifecycle.Working, lifecycle.Proposed, lifecycle.Refused, lifecycle.InstanceFailed},
	{lifecycle.Unchecked, lifecycle.Passed, lifecycle.Blocked},
}

// field is one input of the decision, such as o.Instance.Phase.
type field struct {
	name   string
	target reflect.Value
	// domain is empty for a type that no decision reads, such as a time.
	domain []reflect.Value
	// index is that of the present value, and fixed is true once that value has been read.
	index int
	fixed bool
}

func (f *field) set(index int) {
	f.index = index
	f.target.Set(f.domain[index])
}

// fieldsOf finds the fields by reflection, so that a new one cannot be forgotten.
func fieldsOf(r *lifecycle.Record, o *lifecycle.Observation) []*field {
	return append(fieldsIn("r", reflect.ValueOf(r).Elem()), fieldsIn("o", reflect.ValueOf(o).Elem())...)
}

func fieldsIn(name string, value reflect.Value) []*field {
	leaf := &field{name: name, target: value}
	for _, domain := range domains {
		for _, v := range domain {
			if reflect.TypeOf(v) == value.Type() {
				leaf.domain = append(leaf.domain, reflect.ValueOf(v))
			}
		}
	}
	if leaf.domain != nil || value.Kind() != reflect.Struct || !value.Type().Field(0).IsExported() {
		return []*field{leaf}
	}
	var fields []*field
	for i := range value.NumField() {
		fields = append(fields, fieldsIn(name+"."+value.Type().Field(i).Name, value.Field(i))...)
	}
	return fields
}
