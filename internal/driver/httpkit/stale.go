package httpkit

import (
	"context"
	"time"
)

type maxAgeKey struct{}

// AllowStale lets every [Cached] that is read under the returned context be as old as maxAge. It is for
// reports, which can so share a pick's code without making a pick's requests.
func AllowStale(ctx context.Context, maxAge time.Duration) context.Context {
	return context.WithValue(ctx, maxAgeKey{}, maxAge)
}

func allowedAge(ctx context.Context) time.Duration {
	maxAge, _ := ctx.Value(maxAgeKey{}).(time.Duration)
	return maxAge
}
