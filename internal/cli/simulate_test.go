package cli

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"io"
	"net/http"
	"strings"
	"testing"
)

// serve runs `nodeyard simulate` for the rest of the test. It returns the exports, of which the last
// is the CA, and a client that trusts that CA.
func serve(t *testing.T, args, caVariable string) (map[string]string, *http.Client) {
	t.Helper()
	printed, stdout := io.Pipe()
	var stderr strings.Builder
	status := make(chan int)
	go func() {
		code := Run(t.Context(), strings.Fields("simulate "+args), stdout, &stderr)
		stdout.Close()
		status <- code
	}()
	t.Cleanup(func() {
		if code := <-status; code != 0 {
			t.Errorf("status %d: %s", code, stderr.String())
		}
	})
	exports := map[string]string{}
	for lines := bufio.NewScanner(printed); exports[caVariable] == "" && lines.Scan(); {
		name, value, _ := strings.Cut(strings.TrimPrefix(lines.Text(), "export "), "=")
		exports[name] = strings.Trim(value, "'")
	}
	roots := x509.NewCertPool()
	if ca, err := base64.StdEncoding.DecodeString(exports[caVariable]); err != nil || !roots.AppendCertsFromPEM(ca) {
		t.Fatalf("there is no CA in %v", exports)
	}
	return exports, &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
}

func fetch(t *testing.T, web *http.Client, url, header, value string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, http.NoBody)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set(header, value)
	response, err := web.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestTheSimulatedProxmoxAnswersToWhatItPrints(t *testing.T) {
	exports, web := serve(t, "proxmox --version 8 --hosts 2 --speed 1000", "PROXMOX_ROOT_CA_BASE64")
	for path, want := range map[string]string{"version": `"8.4`, "cluster/resources?type=node": `"pve2"`} {
		body := fetch(t, web, exports["PROXMOX_URL"]+"/api2/json/"+path, "Authorization", "PVEAPIToken="+exports["PROXMOX_TOKEN"]+"="+exports["PROXMOX_SECRET"])
		if !strings.Contains(body, want) || strings.Contains(body, "pve3") {
			t.Errorf("%s answers %s", path, body)
		}
	}
}

func TestTheSimulatedHivelocityAnswersToWhatItPrints(t *testing.T) {
	exports, web := serve(t, "hivelocity --hosts 2", "HIVELOCITY_CA_CERT_BASE64")
	if body := fetch(t, web, exports["HIVELOCITY_API_URL"]+"/device/", "X-API-KEY", exports["HIVELOCITY_API_KEY"]); strings.Count(body, `"deviceId"`) != 2 {
		t.Errorf("want two devices, got %s", body)
	}
}

func TestTheSimulatedCloudsAnswerAtWhatTheyPrint(t *testing.T) {
	for name, c := range map[string]struct{ credential, path, refusal string }{
		"aws":   {"SECRET_ACCESS_KEY", "/?Action=DescribeAvailabilityZones&Version=2016-11-15", "<Code>"},
		"azure": {"SERVICE_PRINCIPAL_BASE64", "/subscriptions/x/providers/Microsoft.Compute/skus", "Authentication"},
		"gcp":   {"SERVICE_ACCOUNT_BASE64", "/compute/v1/projects/x/zones", "UNAUTHENTICATED"},
	} {
		prefix := "POOL_" + strings.ToUpper(name) + "_"
		exports, web := serve(t, name, prefix+"CA_BASE64")
		if body := fetch(t, web, exports[prefix+"ENDPOINT_URL"]+c.path, "Authorization", "Bearer nonsense"); !strings.Contains(body, c.refusal) || exports[prefix+c.credential] == "" {
			t.Errorf("%s prints %v, and answers a stranger with %s", name, exports, body)
		}
	}
}
