package hivelocity

import "testing"

// A claim stores the server, and is compared with it after every restart.
func FuzzURL(f *testing.F) {
	for _, seed := range []string{"https://api.example/api/v2/", "HTTP://[2001:db8::1]:80/a%2Fb", "a-key", "https://user:key@host"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if server, ok := parseURL(text); ok {
			if again, _ := parseURL(server); again != server {
				t.Errorf("%q became %q, and then %q", text, server, again)
			}
		}
	})
}
