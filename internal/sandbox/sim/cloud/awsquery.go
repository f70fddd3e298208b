package cloud

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ec2Listing describes one of EC2's Describe calls. They all select, filter and page alike.
type ec2Listing[Item any] struct {
	// idParam is the list parameter that selects by id.
	idParam  string
	id       func(Item) string
	notFound func(ids string) *refusal
	// filters gives an item's values for each filter name.
	filters map[string]func(Item) []string
	// tags, if set, adds the filters tag-key and tag:KEY.
	tags func(Item) map[string]string
	// maxResults is the highest MaxResults. It is zero for a call that has no pages.
	maxResults int
	// ignored are real parameters that change nothing here.
	ignored []string
}

type ec2Filter struct {
	name   string
	values []string
}

// ec2Query is a Describe call's parameters.
type ec2Query struct {
	ids       []string
	filters   []ec2Filter
	pageSize  int
	nextToken string
}

// list returns the page of a region's items that a call asks for.
func (l ec2Listing[Item]) list(all []Item, c awsCall, pageSize int) (items []Item, next string, refused *refusal) {
	q, refused := l.read(c.params)
	if refused != nil {
		return nil, "", refused
	}
	items = slices.Clone(all)
	if len(q.ids) > 0 {
		missing := slices.DeleteFunc(slices.Clone(q.ids), func(id string) bool {
			return slices.ContainsFunc(all, func(item Item) bool { return l.id(item) == id })
		})
		if len(missing) > 0 {
			return nil, "", l.notFound(strings.Join(missing, ","))
		}
		items = slices.DeleteFunc(items, func(item Item) bool { return !slices.Contains(q.ids, l.id(item)) })
		pageSize = 0
	}
	for _, f := range q.filters {
		values := l.filter(f.name)
		if values == nil {
			return nil, "", badRequest("InvalidParameterValue", "The filter '%s' is invalid", f.name)
		}
		items = slices.DeleteFunc(items, func(item Item) bool { return !slices.ContainsFunc(values(item), f.matches) })
	}
	items, next, valid := page(items, paging{
		query: fmt.Sprint(c.action, c.region, q.ids, q.filters), token: q.nextToken, siteSize: pageSize, clientSize: q.pageSize,
	})
	if !valid {
		return nil, "", badRequest("InvalidPaginationToken", "The pagination token is not valid for this request.")
	}
	return items, next, nil
}

// read removes what it understands from params, and refuses the rest.
func (l ec2Listing[Item]) read(params url.Values) (ec2Query, *refusal) {
	q := ec2Query{ids: takeList(params, l.idParam)}
	for n := 1; params.Has(fmt.Sprintf("Filter.%d.Name", n)); n++ {
		prefix := fmt.Sprintf("Filter.%d.", n)
		q.filters = append(q.filters, ec2Filter{name: take(params, prefix+"Name"), values: takeList(params, prefix+"Value")})
	}
	if l.maxResults > 0 {
		q.nextToken = take(params, "NextToken")
		if params.Has("MaxResults") {
			text := take(params, "MaxResults")
			q.pageSize, _ = strconv.Atoi(text)
			if q.pageSize < 5 || q.pageSize > l.maxResults {
				return q, badRequest("InvalidParameterValue", "Value ( %s ) for parameter MaxResults is invalid. Expecting a value from 5 to %d.", text, l.maxResults)
			}
		}
	}
	for _, name := range l.ignored {
		params.Del(name)
	}
	switch dryRun := take(params, "DryRun"); {
	case len(params) > 0:
		return q, badRequest("UnknownParameter", "The parameter %s is not recognized", slices.Min(slices.Collect(maps.Keys(params))))
	case len(q.ids) > 0 && q.pageSize > 0:
		return q, badRequest("InvalidParameterCombination", "The parameter %s cannot be used with the parameter MaxResults", l.idParam)
	case dryRun == "true":
		return q, refuse(http.StatusPreconditionFailed, "DryRunOperation", "Request would have succeeded, but DryRun flag is set.")
	}
	return q, nil
}

// filter returns nil for an unknown name.
func (l ec2Listing[Item]) filter(name string) func(Item) []string {
	switch key, byTag := strings.CutPrefix(name, "tag:"); {
	case l.tags != nil && name == "tag-key":
		return func(item Item) []string { return slices.Collect(maps.Keys(l.tags(item))) }
	case l.tags != nil && byTag:
		return func(item Item) []string {
			if value, has := l.tags(item)[key]; has {
				return []string{value}
			}
			return nil
		}
	}
	return l.filters[name]
}

var ec2Wildcards = strings.NewReplacer(`\*`, ".*", `\?`, ".?")

func (f ec2Filter) matches(value string) bool {
	return slices.ContainsFunc(f.values, func(pattern string) bool {
		matched, _ := regexp.MatchString("^"+ec2Wildcards.Replace(regexp.QuoteMeta(pattern))+"$", value)
		return matched
	})
}

func take(params url.Values, name string) string {
	defer params.Del(name)
	return params.Get(name)
}

// takeList takes name.1, name.2 and so on.
func takeList(params url.Values, name string) (list []string) {
	for n := 1; params.Has(name + "." + strconv.Itoa(n)); n++ {
		list = append(list, take(params, name+"."+strconv.Itoa(n)))
	}
	return list
}
