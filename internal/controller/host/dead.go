package host

import "context"

// replaceDead carries out the plan for a dead host.
func (*hostScope) replaceDead(context.Context, *Plan) error { return nil }
