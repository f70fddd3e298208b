package create

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/nodeyard/nodeyard/internal/driver/httpkit"
)

// UbuntuMirror is where Ubuntu publishes its cloud images.
const UbuntuMirror = "https://cloud-images.ubuntu.com"

const (
	ubuntuReleases = "/releases/noble/"
	ubuntuFile     = "ubuntu-24.04-server-cloudimg-amd64.img"
)

// Image is a disk that the Proxmox hosts can download.
type Image struct{ URL, Checksum string }

var (
	serialLine = regexp.MustCompile(`(?m)^serial=(\d{8}(\.\d+)?)\r?$`)
	sumLine    = regexp.MustCompile(`(?m)^([0-9a-f]{64}) [ *]` + regexp.QuoteMeta(ubuntuFile) + `\r?$`)
)

// newestUbuntu finds the dated directory of the newest release. Its files never change, unlike those in "release",
// so a host can still download the image when it has to replace a machine months later.
func newestUbuntu(ctx context.Context, transport http.RoundTripper, mirror string) (Image, error) {
	web := &http.Client{Transport: transport, Timeout: time.Minute, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) >= 10 || (via[0].URL.Scheme == "https" && next.URL.Scheme != "https") {
			return errors.New("it redirects in a circle, or away from https://")
		}
		return nil
	}}
	releases := strings.TrimRight(mirror, "/") + ubuntuReleases
	serial, err := findIn(ctx, web, releases+"release/unpacked/build-info.txt", serialLine)
	if err != nil {
		return Image{}, err
	}
	dated := releases + "release-" + serial + "/"
	sum, err := findIn(ctx, web, dated+"SHA256SUMS", sumLine)
	return Image{dated + ubuntuFile, "sha256:" + sum}, err
}

// findIn returns the first group of a pattern in a small file.
func findIn(ctx context.Context, web *http.Client, url string, pattern *regexp.Regexp) (string, error) {
	const maxBytes = 1 << 20
	failed := func(cause string) (string, error) {
		return "", fmt.Errorf("cannot find Ubuntu's newest image in %s (%s): pass --image-mirror with a copy of %s, or --image-url and --image-checksum", url, cause, UbuntuMirror)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return failed(err.Error())
	}
	response, err := web.Do(request)
	if err != nil {
		return failed(httpkit.Cause(err))
	}
	defer response.Body.Close()
	content, err := io.ReadAll(io.LimitReader(response.Body, maxBytes))
	found := pattern.FindSubmatch(content)
	switch {
	case response.StatusCode != http.StatusOK:
		return failed(fmt.Sprintf("the server answers with status %d", response.StatusCode))
	case err != nil:
		return failed(httpkit.Cause(err))
	case found == nil:
		return failed("the file does not name it")
	}
	return string(found[1]), nil
}
