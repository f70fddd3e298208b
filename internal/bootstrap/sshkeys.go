package bootstrap

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

var (
	// keyList is the layout in which Cluster API's kubeadm provider writes a user's keys.
	keyList  = regexp.MustCompile(`(?m)^users:\n(?:  .*\n)+`)
	keyItems = regexp.MustCompile(`(?m)^    ssh_authorized_keys:\n(?:      .*\n)+`)
	keyItem  = regexp.MustCompile(`\A      - (.+)\n\z`)
	// keyStart tells a key from a jinja expression that is meant to yield one.
	keyStart = regexp.MustCompile(`(\A| )(ssh|ecdsa|sk)-\S+ AAAA`)
	jinjaTag = regexp.MustCompile(`\{[{%#]`)
)

// quoteSSHKeys mends the keys that the kubeadm provider writes without quotes, where a comment such
// as "me: laptop" would lose the key or break the whole cloud-config. Other keys stay as they are.
func quoteSSHKeys(data []byte) []byte {
	if detect(data) != formatJinja {
		return data
	}
	return keyList.ReplaceAllFunc(data, func(users []byte) []byte { return keyItems.ReplaceAllFunc(users, quoteItems) })
}

func quoteItems(list []byte) []byte {
	head, items, _ := strings.Cut(string(list), "\n")
	mended := []byte(head + "\n")
	for line := range strings.Lines(items) {
		item := keyItem.FindStringSubmatch(line)
		if item == nil {
			// An item of several lines is not that provider's work.
			return list
		}
		if needsQuotes(item[1]) {
			line = "      - " + quote(item[1]) + "\n"
		}
		mended = append(mended, line...)
	}
	return mended
}

func needsQuotes(item string) bool {
	var parsed []any
	isText := false
	if yaml.Unmarshal([]byte("- "+item), &parsed) == nil && len(parsed) == 1 {
		_, isText = parsed[0].(string)
	}
	switch {
	case !utf8.ValidString(item):
		return false
	case jinjaTag.MatchString(item):
		return keyStart.MatchString(item) || !jinjaTag.MatchString(item[:min(3, len(item))])
	default:
		return !isText
	}
}
