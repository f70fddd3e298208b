package main

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	infrav1 "github.com/nodeyard/nodeyard/api/infra/v1beta1"
)

// tagged matches a paragraph, in the comment on a constant, that belongs in the reference:
//
//	Machine: TEXT                             The constant is a condition of machines.
//	Machine Ready=False: MEANING Do: REMEDY   It is a reason of that condition. The remedy is optional.
//	Machine Ready: TEXT                       TEXT is a note below that condition's reasons.
//	Machine phase: MEANING                    It is a value of status.phase.
//
// A paragraph can have several tags, with commas between them. Links start at the root of the repository.
var tagged = regexp.MustCompile(`^((?:(?:Machine|Cluster|Template|Image|Host|KeptHost|Remediation|Pool)(?: \w+(?:=True|=False)?)?(?:, )?)+): (.+)$`)

// group is a set of kinds that report the same conditions.
type group struct {
	Name       string
	Phases     []value
	Conditions []*condition
}

type condition struct {
	Type, Text string
	Reasons    []value
	Notes      []string
}

// value is a reason or a phase.
type value struct {
	Name, Status, Meaning, Remedy string
	Aliases                       []alias
}

// alias is the name under which one kind reports a shared reason.
type alias struct{ Kind, Name string }

type aliasFunc func(group, reason string) []alias

// aliasesOf asks the kinds themselves, so that the reference cannot disagree with them.
func aliasesOf(scheme *runtime.Scheme) aliasFunc {
	types := scheme.KnownTypes(infrav1.GroupVersion)
	return func(group, reason string) []alias {
		var aliases []alias
		for _, kind := range slices.Sorted(maps.Keys(types)) {
			object, is := reflect.TypeAssert[infrav1.Object](reflect.New(types[kind]))
			if is && strings.HasSuffix(kind, group) && object.KnownReason(reason) != reason {
				aliases = append(aliases, alias{kind, object.KnownReason(reason)})
			}
		}
		return aliases
	}
}

// entry is one tag of a paragraph.
type entry struct {
	constant
	group, condition, status, text string
}

func entriesOf(c constant) []entry {
	var entries []entry
	for paragraph := range strings.SplitSeq(c.doc, "\n\n") {
		match := tagged.FindStringSubmatch(oneLine(paragraph))
		if match == nil {
			continue
		}
		for tag := range strings.SplitSeq(match[1], ", ") {
			e := entry{constant: c, text: strings.ReplaceAll(match[2], "](docs/", "](../")}
			tag, e.status, _ = strings.Cut(tag, "=")
			e.group, e.condition, _ = strings.Cut(tag, " ")
			entries = append(entries, e)
		}
	}
	return entries
}

// conditionGroups fails unless every constant named …Reason or …Condition has a place in the reference.
func conditionGroups(constants []constant, aliases aliasFunc) (map[string]*group, error) {
	groups := map[string]*group{}
	var members []entry
	for _, c := range constants {
		for _, e := range entriesOf(c) {
			if groups[e.group] == nil {
				groups[e.group] = &group{Name: e.group}
			}
			if g := groups[e.group]; e.condition == "" && strings.HasSuffix(e.name, "Condition") {
				g.Conditions = append(g.Conditions, &condition{Type: e.value, Text: e.text})
			} else {
				members = append(members, e)
			}
		}
	}
	var errs []error
	isAlias := map[string]bool{}
	for _, e := range members {
		known := aliases(e.group, e.value)
		for _, a := range known {
			isAlias[a.Name] = true
		}
		errs = append(errs, groups[e.group].add(e, known))
	}
	for _, c := range constants {
		needsPlace := strings.HasSuffix(c.name, "Condition") || strings.HasSuffix(c.name, "Reason") && !isAlias[c.value]
		if needsPlace && len(entriesOf(c)) == 0 {
			errs = append(errs, fmt.Errorf("%s has no meaning: give it a comment in the format that hack/apidocs/conditions.go describes", c.name))
		}
	}
	return groups, errors.Join(errs...)
}

func (g *group) add(e entry, aliases []alias) error {
	if e.condition == "phase" {
		g.Phases = append(g.Phases, value{Name: e.value, Meaning: e.text})
		return nil
	}
	i := slices.IndexFunc(g.Conditions, func(c *condition) bool { return c.Type == e.condition })
	if i < 0 {
		return fmt.Errorf("%s belongs to no condition: %s has no condition %q", e.name, e.group, e.condition)
	}
	c := g.Conditions[i]
	meaning, remedy, _ := strings.Cut(e.text, "Do: ")
	reason := value{e.value, e.status, meaning, remedy, aliases}
	switch {
	case meaning == "":
		return fmt.Errorf("%s has no meaning before its remedy", e.name)
	case e.status == "True":
		// The good reasons come first.
		trues := slices.IndexFunc(append(slices.Clone(c.Reasons), value{}), func(v value) bool { return v.Status != "True" })
		c.Reasons = slices.Insert(c.Reasons, trues, reason)
	case e.status == "False":
		c.Reasons = append(c.Reasons, reason)
	case e.value != c.Type && !strings.Contains(e.text, "`"+e.value+"`"):
		return fmt.Errorf("%s has no status, so its comment is a note, and a note must name `%s`", e.name, e.value)
	default:
		c.Notes = append(c.Notes, e.text)
	}
	return nil
}
