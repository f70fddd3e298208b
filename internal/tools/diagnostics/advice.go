package diagnostics

import (
	"regexp"
	"strings"
	"unicode"
)

// Messages give the cause, and then the remedy as an instruction. These are the verbs that start a remedy.
const orders = "add|annotate|ask|bring|check|choose|convert|copy|correct|create|define|delete|destroy|eject|end|fix|free|give|grant|have|let|list|lower|make|move|name|power|put|" +
	"reassign|release|remove|rename|repair|replace|restore|return|run|see|set|start|swap|synchronize|tag|turn|unlock|upgrade|upload|use|wait|widen|write"

var remedyStart = regexp.MustCompile(`[:;] (?:` + orders + `) |\. (?i:` + orders + `) `)

// Split takes a message apart. The remedy is the fallback if the message has none.
func Split(message, fallback string) (problem, remedy string) {
	problem, remedy = message, fallback
	if at := remedyStart.FindStringIndex(message); at != nil {
		problem, remedy = message[:at[0]], message[at[0]+len(": "):]
		remedy = string(unicode.ToLower(rune(remedy[0]))) + remedy[1:]
	}
	return strings.TrimSpace(problem), remedy
}
