package cloud

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// computeLinks starts the links in a reply, which are names: they do not follow the host that was asked.
const computeLinks = "https://www.googleapis.com/compute/v1/"

const mostZonesInAPage = 500

type gcpZoneListView struct {
	Kind          string        `json:"kind"`
	ID            string        `json:"id"`
	Items         []gcpZoneView `json:"items,omitempty"`
	NextPageToken string        `json:"nextPageToken,omitempty"`
	SelfLink      string        `json:"selfLink"`
}

// gcpZoneView is keyed by field name, which is what a filter needs.
type gcpZoneView map[string]string

func (z GCPZone) view(project string) gcpZoneView {
	base := computeLinks + "projects/" + project
	return gcpZoneView{
		"kind": "compute#zone", "name": z.Name, "description": z.Name, "status": string(z.Status),
		"region": base + "/regions/" + z.Region, "selfLink": base + "/zones/" + z.Name,
	}
}

func (g *GCP) listZones(r request, project string) reply {
	if refused := g.authorize(r, project); refused != nil {
		return googleError(refused)
	}
	list, refused := g.site.zonePage(r.URL.Query())
	if refused != nil {
		return googleError(refused)
	}
	return jsonReply(http.StatusOK, list)
}

func (g *GCP) authorize(r request, project string) *refusal {
	switch scopes, valid := g.scopesOf(r.bearer()); {
	case r.bearer() == "":
		return refuse(http.StatusUnauthorized, "required", "Request is missing required authentication credential. Expected OAuth 2 access token.")
	case !valid:
		return refuse(http.StatusUnauthorized, "authError", "Request had invalid authentication credentials. Expected OAuth 2 access token.")
	case !slices.ContainsFunc(scopes, func(s string) bool { return slices.Contains(zoneScopes, s) }):
		return refuse(http.StatusForbidden, "insufficientPermissions", "Request had insufficient authentication scopes.")
	case project != g.site.Project:
		return refuse(http.StatusNotFound, "notFound", "The resource 'projects/%s' was not found", project)
	case g.site.Denied:
		return refuse(http.StatusForbidden, "forbidden", "Required 'compute.zones.list' permission for 'projects/%s'", project)
	}
	return nil
}

func (site *GCPSite) zonePage(query url.Values) (gcpZoneListView, *refusal) {
	invalid := func(field, why string) (gcpZoneListView, *refusal) {
		return gcpZoneListView{}, badRequest("invalid", "Invalid value for field '%s': '%s'. %s", field, query.Get(field), why)
	}
	filter, validFilter := readGCPFilter(query.Get("filter"))
	size, err := strconv.Atoi(cmp.Or(query.Get("maxResults"), "0"))
	order := query.Get("orderBy")
	switch {
	case !validFilter:
		return invalid("filter", "Invalid list filter expression.")
	case err != nil || size < 0 || size > mostZonesInAPage:
		return invalid("maxResults", "Must be between 0 and 500.")
	case order != "" && order != "name":
		return invalid("orderBy", "Only sorting by name is simulated.")
	// To ignore it would hide a mask that leaves out nextPageToken.
	case query.Has("fields"):
		return invalid("fields", "Partial responses are not simulated.")
	}

	var zones []gcpZoneView
	for _, zone := range site.Zones {
		if view := zone.view(site.Project); filter.matches(view) {
			zones = append(zones, view)
		}
	}
	if order == "name" {
		slices.SortFunc(zones, func(a, b gcpZoneView) int { return strings.Compare(a["name"], b["name"]) })
	}
	zones, next, validToken := page(zones, paging{
		query: order + "\n" + query.Get("filter"), token: query.Get("pageToken"), siteSize: site.PageSize, clientSize: cmp.Or(size, mostZonesInAPage),
	})
	if !validToken {
		return invalid("pageToken", "Supplied restart token is not valid for this request.")
	}
	id := "projects/" + site.Project + "/zones"
	return gcpZoneListView{Kind: "compute#zoneList", ID: id, Items: zones, NextPageToken: next, SelfLink: computeLinks + id}, nil
}
