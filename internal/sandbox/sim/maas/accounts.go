package maas

import (
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
)

const authenticatePath = "/MAAS/accounts/authenticate/"

// NewEmptySite returns a MAAS with one admin, Ubuntu's images, and commissioned hosts in the default pool.
func NewEmptySite(hosts int) *Site {
	site := NewSite(hosts)
	site.StartedEmpty, site.Users = true, site.Users[:1]
	site.Images = slices.DeleteFunc(site.Images, func(i Image) bool { return !strings.HasPrefix(i.Name, "ubuntu/") })
	return site
}

func (u User) view() userView {
	email := u.Email
	if email == "" {
		email = u.Name + "@maas.test"
	}
	return userView{Username: u.Name, IsSuperuser: u.Admin, IsLocal: !u.External, Email: email, ResourceURI: apiRoot + "users/" + u.Name + "/"}
}

func (s *Simulator) users(c call) reply {
	switch c.method + " " + c.op {
	case "GET whoami":
		return ok(c.user.view())
	case "GET ":
		var views []userView
		for _, u := range s.site.Users {
			views = append(views, u.view())
		}
		slices.SortFunc(views, func(a, b userView) int { return strings.Compare(a.Username, b.Username) })
		return ok(views)
	case "POST ":
		return s.createUser(c)
	default:
		return unrecognised(c)
	}
}

func (s *Simulator) createUser(c call) reply {
	if !c.user.Admin {
		return adminsOnly
	}
	for _, name := range []string{"username", "email", "password", "is_superuser"} {
		if !c.form.Has(name) {
			return text(http.StatusBadRequest, "No provided %s!", name)
		}
	}
	admin := c.form.Get("is_superuser")
	if admin != "0" && admin != "1" {
		return text(http.StatusInternalServerError, "Not a valid Boolean value (0 or 1): '%s'", admin)
	}
	user := User{
		Name: c.form.Get("username"), Email: c.form.Get("email"), Password: c.form.Get("password"), Admin: admin == "1", External: c.user.External,
		Key: rand.Text()[:18] + ":" + rand.Text()[:18] + ":" + rand.Text(),
	}
	if slices.ContainsFunc(s.site.Users, func(u User) bool { return u.Name == user.Name || u.view().Email == user.Email }) {
		// No form stands before the database.
		return text(http.StatusInternalServerError, "duplicate key value violates unique constraint")
	}
	s.site.Users = append(s.site.Users, user)
	return ok(user.view())
}

// keyForPassword needs no API key. A user has only one key here, whichever consumer is named.
func (s *Simulator) keyForPassword(r *http.Request) reply {
	if r.Method != http.MethodPost {
		return reply{status: http.StatusMethodNotAllowed, contentType: "text/html; charset=utf-8"}
	}
	for _, u := range s.site.Users {
		if u.Name == r.PostForm.Get("username") && u.Password != "" && u.Password == r.PostForm.Get("password") && !u.External {
			key := strings.SplitN(u.Key, ":", 3)
			return ok(object{"consumer_key": key[0], "token_key": key[1], "token_secret": key[2], "name": r.PostForm.Get("consumer")})
		}
	}
	return reply{status: http.StatusForbidden, contentType: "text/html; charset=utf-8"}
}

// pools keeps each resource pool's description beside its name.
func (s *Simulator) pools(c call) reply {
	before := len(s.site.Pools)
	answer := names(&s.site.Pools, "resourcepool")(c)
	if answer.status != http.StatusOK {
		return answer
	}
	if len(s.site.Pools) > before {
		if s.site.PoolDescriptions == nil {
			s.site.PoolDescriptions = map[string]string{}
		}
		s.site.PoolDescriptions[s.site.Pools[before]] = c.form.Get("description")
	}
	var views []object
	for i, name := range s.site.Pools {
		views = append(views, namedView("resourcepool", i, name))
		views[i]["description"] = s.site.PoolDescriptions[name]
	}
	if c.method == http.MethodPost {
		return ok(views[before])
	}
	return ok(views)
}
