package httpkit_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/nodeyard/nodeyard/internal/driver"
	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

func TestAReplyPastItsLimitIsRefusedAsTooLarge(t *testing.T) {
	text := func(bytes int) io.Reader { return strings.NewReader(`"` + strings.Repeat("x", bytes-2) + `"`) }
	for name, c := range map[string]struct {
		length int64
		body   io.Reader
		want   string
	}{
		"at the limit":          {1 << 20, text(1 << 20), ""},
		"past it, unannounced":  {-1, text(1<<20 + 1), "larger than the 1 MiB"},
		"past it, and not read": {1<<20 + 1, iotest.ErrReader(errors.New("it was read")), "larger than the 1 MiB"},
		"cut off":               {-1, strings.NewReader(`"x`), "does not come from Theirs: check url"},
	} {
		var into string
		err := httpkit.Remote{Product: "Theirs", URLKey: "url"}.Decode("server", &http.Response{ContentLength: c.length, Body: io.NopCloser(c.body)}, 1, &into)
		if (err == nil) != (c.want == "") || (err != nil && (!strings.Contains(err.Error(), c.want) || !driver.Is(err, driver.OutcomeUnknown))) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}
