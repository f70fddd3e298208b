package cloud

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
)

// paging asks for one page of a list.
type paging struct {
	// query identifies the list. A token is good for no other.
	query string
	token string
	// siteSize and clientSize both limit the page, where they are positive.
	siteSize, clientSize int
}

// page returns the items asked for, and the next page's token if there is one.
func page[Item any](all []Item, p paging) (items []Item, next string, validToken bool) {
	start := 0
	if p.token != "" {
		text, _ := base64.StdEncoding.DecodeString(p.token)
		offset, _, _ := strings.Cut(string(text), ":")
		start, _ = strconv.Atoi(offset)
		if start <= 0 || p.token != p.tokenAt(start) {
			return nil, "", false
		}
	}
	// The list may have shrunk since the token was made.
	items = all[min(start, len(all)):]
	for _, size := range []int{p.siteSize, p.clientSize} {
		if size > 0 && size < len(items) {
			items, next = items[:size], p.tokenAt(start+size)
		}
	}
	return items, next, true
}

func (p paging) tokenAt(offset int) string {
	return base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%d:%s", offset, sha256.Sum256([]byte(p.query))))
}
