package cloud

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

var (
	skuVersions    = []string{"2017-09-01", "2019-04-01", "2021-07-01"}
	locationFilter = regexp.MustCompile(`^(?i)location +eq +'([^']+)'$`)
)

func (a *Azure) listSKUs(r request, subscription string) reply {
	if refused := a.authorize(r, subscription); refused != nil {
		answer := armError(refused)
		if refused.status == http.StatusUnauthorized {
			answer = answer.with("WWW-Authenticate", `Bearer authorization_uri="https://`+r.host+"/"+a.site.TenantID+`", error="invalid_token"`)
		}
		return answer
	}
	query := r.URL.Query()
	filter := locationFilter.FindStringSubmatch(query.Get("$filter"))
	switch version := query.Get("api-version"); {
	case version == "":
		return armError(badRequest("MissingApiVersionParameter", "The api-version query parameter (?api-version=) is required for all requests."))
	case !slices.Contains(skuVersions, version):
		return armError(badRequest("InvalidResourceType", "The resource type 'skus' could not be found in the namespace 'Microsoft.Compute' "+
			"for api version '%s'. The supported api-versions are '%s'.", version, strings.Join(skuVersions, ",")))
	case filter == nil && query.Get("$filter") != "":
		return armError(badRequest("InvalidParameter", "The value of parameter $filter is invalid. Only location is supported."))
	}

	skus := slices.DeleteFunc(slices.Clone(a.site.SKUs), func(s AzureSKU) bool { return filter != nil && !strings.EqualFold(s.Location, filter[1]) })
	skus, next, valid := page(skus, paging{query: query.Get("$filter"), token: query.Get("$skiptoken"), siteSize: a.site.PageSize})
	if !valid {
		return armError(badRequest("InvalidParameter", "The value of parameter $skiptoken is invalid."))
	}
	list := skuListView{Value: []skuView{}}
	for _, sku := range skus {
		list.Value = append(list.Value, sku.view())
	}
	if next != "" {
		query.Set("$skiptoken", next)
		list.NextLink = r.origin() + r.URL.EscapedPath() + "?" + strings.ReplaceAll(query.Encode(), "+", "%20")
	}
	return jsonReply(http.StatusOK, list)
}

func (a *Azure) authorize(r request, subscription string) *refusal {
	switch token, known := a.accessTokens[r.bearer()]; {
	case r.bearer() == "":
		return refuse(http.StatusUnauthorized, "AuthenticationFailed", "Authentication failed. The 'Authorization' header is missing or in an invalid format.")
	case !known:
		return refuse(http.StatusUnauthorized, "InvalidAuthenticationToken", "The access token is invalid.")
	case token.expired():
		return refuse(http.StatusUnauthorized, "ExpiredAuthenticationToken", "The access token expiry UTC time is earlier than current UTC time.")
	case !strings.EqualFold(subscription, a.site.SubscriptionID):
		return refuse(http.StatusNotFound, "SubscriptionNotFound", "The subscription '%s' could not be found.", subscription)
	case a.site.Denied || token.grant != a.site.ClientID:
		return refuse(http.StatusForbidden, "AuthorizationFailed", "The client '%s' does not have authorization to perform action "+
			"'Microsoft.Compute/skus/read' over scope '/subscriptions/%s' or the scope is invalid.", token.grant, subscription)
	}
	return nil
}

type skuListView struct {
	Value    []skuView `json:"value"`
	NextLink string    `json:"nextLink,omitempty"`
}

type skuView struct {
	ResourceType string               `json:"resourceType"`
	Name         string               `json:"name"`
	Locations    []string             `json:"locations"`
	LocationInfo []skuLocationView    `json:"locationInfo"`
	Capabilities []skuCapabilityView  `json:"capabilities,omitempty"`
	Restrictions []skuRestrictionView `json:"restrictions"`
}

type skuLocationView struct {
	Location string   `json:"location"`
	Zones    []string `json:"zones"`
}

type skuCapabilityView struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type skuRestrictionView struct {
	Type string `json:"type"`
	// Values are locations, also in a restriction of zones.
	Values []string `json:"values"`
	Info   struct {
		Locations []string `json:"locations"`
		Zones     []string `json:"zones,omitempty"`
	} `json:"restrictionInfo"`
	Reason string `json:"reasonCode"`
}

func (s AzureSKU) view() skuView {
	locations := []string{s.Location}
	view := skuView{
		ResourceType: s.ResourceType, Name: s.Name, Locations: locations, Restrictions: []skuRestrictionView{},
		LocationInfo: []skuLocationView{{Location: s.Location, Zones: append([]string{}, s.Zones...)}},
	}
	for _, name := range slices.Sorted(maps.Keys(s.Capabilities)) {
		view.Capabilities = append(view.Capabilities, skuCapabilityView{name, s.Capabilities[name]})
	}
	restrict := func(kind string, zones []string) {
		restriction := skuRestrictionView{Type: kind, Values: locations, Reason: "NotAvailableForSubscription"}
		restriction.Info.Locations, restriction.Info.Zones = locations, zones
		view.Restrictions = append(view.Restrictions, restriction)
	}
	if s.Restricted {
		restrict("Location", nil)
	}
	if len(s.RestrictedZones) > 0 {
		restrict("Zone", s.RestrictedZones)
	}
	return view
}
