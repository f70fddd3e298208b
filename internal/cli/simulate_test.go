package cli

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestTheSimulatedProxmoxAnswersToWhatItPrints(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	printed, stdout := io.Pipe()
	var stderr strings.Builder
	status := make(chan int)
	go func() {
		code := Run(ctx, strings.Fields("simulate proxmox --version 8 --hosts 2 --speed 1000"), stdout, &stderr)
		stdout.Close()
		status <- code
	}()
	defer func() {
		interrupt()
		if code := <-status; code != 0 {
			t.Errorf("status %d: %s", code, stderr.String())
		}
	}()
	exports := map[string]string{}
	for lines := bufio.NewScanner(printed); exports["PROXMOX_ROOT_CA_BASE64"] == "" && lines.Scan(); {
		name, value, _ := strings.Cut(strings.TrimPrefix(lines.Text(), "export "), "=")
		exports[name] = strings.Trim(value, "'")
	}
	roots := x509.NewCertPool()
	if ca, err := base64.StdEncoding.DecodeString(exports["PROXMOX_ROOT_CA_BASE64"]); err != nil || !roots.AppendCertsFromPEM(ca) {
		t.Fatalf("there is no CA in %v", exports)
	}
	web := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	for path, want := range map[string]string{"version": `"8.4`, "cluster/resources?type=node": `"pve2"`} {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, exports["PROXMOX_URL"]+"/api2/json/"+path, http.NoBody)
		if err != nil {
			t.Fatal(err)
		}
		request.Header.Set("Authorization", "PVEAPIToken="+exports["PROXMOX_TOKEN"]+"="+exports["PROXMOX_SECRET"])
		response, err := web.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if !strings.Contains(string(body), want) || strings.Contains(string(body), "pve3") {
			t.Errorf("%s answers %s %s", path, response.Status, body)
		}
	}
}
