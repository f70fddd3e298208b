package guest

import (
	"fmt"
	"strconv"
	"strings"
)

// throughSystemd returns the flags as the kubelet gets them. kubeadm writes them all into one variable
// of an EnvironmentFile, and systemd splits that again at white space, and removes quotes and backslashes.
func (a arguments) throughSystemd() (arguments, error) {
	flags := make([]string, len(a))
	for i, arg := range a {
		flags[i] = "--" + arg.Name + "=" + arg.Value
	}
	// kubeadm quotes the value as Go does, and systemd undoes only these of Go's escapes.
	written := strconv.Quote(strings.Join(flags, " "))
	variable := strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(written[1 : len(written)-1])

	var received arguments
	for _, word := range splitVariable(variable) {
		flag, isFlag := strings.CutPrefix(word, "--")
		if !isFlag && len(received) > 0 {
			return nil, fmt.Errorf("the kubelet would not start, because systemd splits the value of --%s at white space", received[len(received)-1].Name)
		}
		name, value, _ := strings.Cut(flag, "=")
		received = append(received, argument{name, value})
	}
	return received, nil
}

// splitVariable makes the words that systemd makes of $NAME in a command line. A quote that is not
// closed lasts to the end, and a backslash works within both kinds of quotes.
func splitVariable(value string) []string {
	var (
		all     []string
		word    strings.Builder
		quote   rune
		escaped bool
	)
	endWord := func() {
		if word.Len() > 0 {
			all = append(all, word.String())
			word.Reset()
		}
	}
	for _, r := range value {
		switch {
		case escaped:
			word.WriteRune(r)
			escaped = false
		case r == '\\':
			escaped = true
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '\'' || r == '"'):
			quote = r
		case quote == 0 && r == ' ':
			endWord()
		default:
			word.WriteRune(r)
		}
	}
	endWord()
	return all
}
