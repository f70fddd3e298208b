package hivelocity

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Tags are free strings to the API. These are the ones that providers give a meaning.
const (
	optInTag       = "caphv-use=allow"
	markKey        = "nodeyard-mark"
	holderKey      = "nodeyard-holder"
	machineNameKey = "caphv-machine-name"
	clusterNameKey = "caphv-cluster-name"
	machineTypeKey = "caphv-machine-type"
	quarantineKey  = "caphv-permanent-error"
)

var knownTagCharacters = regexp.MustCompile(`^[A-Za-z0-9=:_-]*$`)

func hasKey(tag string, keys ...string) bool {
	key, _, found := strings.Cut(tag, "=")
	return found && slices.Contains(keys, key)
}

func tagValue(tags []string, key string) string {
	tag, _ := first(tags, func(tag string) bool { return hasKey(tag, key) })
	return strings.TrimPrefix(tag, key+"=")
}

func withoutKeys(tags []string, keys ...string) []string {
	return slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return hasKey(tag, keys...) })
}

func quarantined(tags []string) bool { return tagValue(tags, quarantineKey) != "" }

func (s *Simulator) getTags(_ call, d *Device) reply {
	return ok(tagsView{Tags: orEmpty(s.read(d).Tags)})
}

func (s *Simulator) putTags(c call, d *Device) reply {
	tags := unlessOmittedIsCleared(s.site.Quirks, d.Tags)
	if refusal, bad := c.decode(optional("tags", &tags)); bad {
		return refusal
	}
	if problems := s.site.Quirks.tagProblems(tags); len(problems) > 0 {
		return badFields("tags", problems)
	}
	s.setTags(c, d, tags)
	return ok(tagsView{Tags: orEmpty(d.Tags)})
}

func (s *Simulator) setTags(c call, d *Device, tags []string) {
	if s.site.Quirks.TagsSorted {
		tags = slices.Compact(slices.Sorted(slices.Values(tags)))
	}
	if c.fromNodeyard {
		s.judgeTags(d, tags)
	}
	d.Tags = tags
}

func (q Quirks) tagProblems(tags []string) (problems []string) {
	if q.MaxTags > 0 && len(tags) > q.MaxTags {
		problems = append(problems, fmt.Sprintf("No more than %d tags are allowed.", q.MaxTags))
	}
	for _, tag := range tags {
		if q.MaxTagLength > 0 && len(tag) > q.MaxTagLength {
			problems = append(problems, fmt.Sprintf("Longer than maximum length %d.", q.MaxTagLength))
		}
		if q.OnlyKnownTagCharacters && !knownTagCharacters.MatchString(tag) {
			problems = append(problems, fmt.Sprintf("Tag '%s' has invalid characters.", tag))
		}
	}
	return problems
}

// unlessOmittedIsCleared returns the value of a field that a PUT leaves out.
func unlessOmittedIsCleared[T any](q Quirks, present T) (value T) {
	if q.OmittedFieldsCleared {
		return value
	}
	return present
}
