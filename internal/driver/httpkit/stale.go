package httpkit

import (
	"context"
	"math/rand/v2"
	"time"
)

type maxAgeKey struct{}

// AllowStale lets every [Cached] that is read under the returned context be as old as maxAge. It is for
// reports, which can so share a pick's code without making a pick's requests.
func AllowStale(ctx context.Context, maxAge time.Duration) context.Context {
	return context.WithValue(ctx, maxAgeKey{}, maxAge)
}

// allowedAge varies, so that what was read in one burst is not read again in one.
func allowedAge(ctx context.Context) time.Duration {
	maxAge, _ := ctx.Value(maxAgeKey{}).(time.Duration)
	if maxAge <= 0 {
		return 0
	}
	return maxAge - rand.N(maxAge)/2
}
