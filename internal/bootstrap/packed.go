package bootstrap

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"regexp"
)

// unpack returns the cloud-config or Ignition config within data that is packed, as RKE2's provider
// packs it for gzipUserData. It returns any other data as it is.
func unpack(data []byte) []byte {
	if inner := gunzip(data); detect(inner) == formatCloudConfig || detect(inner) == formatJinja {
		return inner
	}
	if inner := inlineReplacement(data); detect(inner) == formatIgnition {
		return inner
	}
	return data
}

// gunzip returns nil for data that is not gzip, or unpacks to more than MaxDataBytes.
func gunzip(data []byte) []byte {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil
	}
	unpacked, err := io.ReadAll(io.LimitReader(reader, MaxDataBytes+1))
	if err != nil || len(unpacked) > MaxDataBytes {
		return nil
	}
	return unpacked
}

var base64DataURL = regexp.MustCompile(`\Adata:[^,]*;base64,`)

// inlineReplacement returns the config with which an Ignition config replaces itself, if it holds that
// config and needs no download. Otherwise it returns nil.
func inlineReplacement(data []byte) []byte {
	var config struct {
		Ignition struct {
			Config struct {
				Replace struct {
					Source      string `json:"source"`
					Compression string `json:"compression"`
				} `json:"replace"`
			} `json:"config"`
		} `json:"ignition"`
	}
	if json.Unmarshal(data, &config) != nil {
		return nil
	}
	replace := config.Ignition.Config.Replace
	head := base64DataURL.FindString(replace.Source)
	inner, err := base64.StdEncoding.DecodeString(replace.Source[len(head):])
	switch {
	case head == "" || err != nil:
		return nil
	case replace.Compression == "gzip":
		return gunzip(inner)
	default:
		return inner
	}
}
