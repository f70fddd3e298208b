package maas

import "testing"

// A claim stores the server, and is compared with it after every restart.
func FuzzEndpoint(f *testing.F) {
	for _, seed := range []string{"http://maas.example:5240/MAAS/", "HTTPS://[2001:db8::1]:443/a%2Fb/maas/api/2.0", "consumer:token:secret", "http://user:key@host"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		server, err := parseEndpoint(text)
		if err != nil {
			return
		}
		if again, err := parseEndpoint(server); err != nil || again != server {
			t.Errorf("%q became %q, and then %q: %v", text, server, again, err)
		}
	})
}
