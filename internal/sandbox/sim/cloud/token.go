package cloud

import (
	"crypto/rand"
	"maps"
	"time"
)

// tokenLife is the default in all three clouds.
const tokenLife = time.Hour

// tokens holds what was granted to the bearers of temporary credentials.
type tokens[Grant any] map[string]issued[Grant]

type issued[Grant any] struct {
	grant   Grant
	expires time.Time
}

func (i issued[Grant]) expired() bool { return !time.Now().Before(i.expires) }

func (t tokens[Grant]) issue(grant Grant, life time.Duration) (token string) {
	// An expired token is kept for a day, because its error differs from an unknown one's.
	maps.DeleteFunc(t, func(_ string, i issued[Grant]) bool { return time.Since(i.expires) > 24*time.Hour })
	token = rand.Text()
	t[token] = issued[Grant]{grant: grant, expires: time.Now().Add(life)}
	return token
}
