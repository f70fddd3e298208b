package bootstrap

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"
)

// RunAtBoot returns data with which cloud-init also runs a shell command, before the data's own and
// perhaps at every boot. Data that cannot gain one, such as a script, becomes a part of a MIME message
// with a boothook. What cloud-init cannot read is returned as it is: an Ignition or Talos config, and
// a cloud-config or template that is no UTF-8.
func RunAtBoot(data []byte, command string) []byte {
	if kind := detect(data); kind == formatIgnition || kind == formatTalos || kind != formatOther && !utf8.Valid(data) {
		return data
	}
	if doc, err := parseDocument(data); err == nil {
		// A new list hides the image's and the vendor's, and they seldom have a bootcmd.
		key := keyBoot
		if len(doc.find(keyCommands)) > 0 {
			key = keyCommands
		}
		if extended, err := doc.extend([]extension{{key: key, before: []string{quote(command)}}}); err == nil {
			return extended
		}
	}
	// No data holds its own hash.
	boundary := fmt.Sprintf("%x", sha256.Sum256(data))
	return fmt.Appendf(nil, "Content-Type: multipart/mixed; boundary=%[1]s\nMIME-Version: 1.0\n\n--%[1]s\n%[2]s\n--%[1]s\n%[3]s\n--%[1]s--\n",
		boundary, encodedPart("text/cloud-boothook", []byte("#!/bin/sh\n"+command+"\n")), asPart(data))
}

// asPart has cloud-init tell the kind of data as it would without the message around it.
func asPart(data []byte) []byte {
	if reader, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		// cloud-init looks for a message in packed user data, but not in a packed part.
		if unpacked, err := io.ReadAll(io.LimitReader(reader, MaxDataBytes+1)); err == nil && len(unpacked) <= MaxDataBytes && isMIME(unpacked) {
			return unpacked
		}
		return encodedPart("application/x-gzip", data)
	}
	if isMIME(data) {
		return data
	}
	return encodedPart("text/plain", data)
}

func isMIME(data []byte) bool {
	return bytes.Contains(bytes.ToLower(data[:min(len(data), 4096)]), []byte("mime-version:"))
}

func encodedPart(contentType string, content []byte) []byte {
	const lineBytes = 57
	part := fmt.Appendf(nil, "Content-Type: %s\nContent-Transfer-Encoding: base64\n\n", contentType)
	for line := range slices.Chunk(content, lineBytes) {
		part = append(base64.StdEncoding.AppendEncode(part, line), '\n')
	}
	return part
}
