package hivelocity

import (
	"net/http"
	"regexp"
)

var publicKey = regexp.MustCompile(`^ssh-(rsa|ed25519) AAAA[A-Za-z0-9+/]+=*(\s|$)`)

func (s *Simulator) listImages(c call) reply {
	product := s.site.product(c.id)
	if product.ID == 0 {
		return message(http.StatusNotFound, "Product not found")
	}
	views := []imageView{}
	for _, i := range product.Images {
		views = append(views, imageView{
			ID: i.ID, Name: i.Name, Currency: "USD", Features: featuresView{CloudInit: i.CloudInit, SSHKey: true, PostInstall: true},
		})
	}
	return ok(views)
}

func (s *Simulator) listLocations(call) reply {
	views := []locationView{}
	for i, l := range s.site.Locations {
		views = append(views, locationView{
			ID: i + 1, Code: l.Code, Title: l.City + " (" + l.Code + ")", Core: true, Location: cityView{City: l.City, State: l.State, Country: l.Country},
		})
	}
	return ok(views)
}

func (s *Simulator) listSSHKeys(c call) reply {
	views := []sshKeyView{}
	for _, k := range s.site.SSHKeys {
		if k.ClientID == c.user.ClientID {
			views = append(views, k.view())
		}
	}
	return ok(views)
}

func (s *Simulator) addSSHKey(c call) reply {
	key := SSHKey{ID: 1, ClientID: c.user.ClientID}
	if refusal, bad := c.decode(required("name", &key.Name), required("publicKey", &key.PublicKey)); bad {
		return refusal
	}
	if !publicKey.MatchString(key.PublicKey) {
		return badFields("publicKey", "Only RSA and Ed25519 keys are supported.")
	}
	for _, other := range s.site.SSHKeys {
		key.ID = max(key.ID, other.ID+1)
	}
	s.site.SSHKeys = append(s.site.SSHKeys, key)
	return jsonReply(http.StatusCreated, key.view())
}
