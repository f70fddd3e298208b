package hivelocity

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
)

type reply struct {
	status      int
	contentType string
	body        []byte
}

func jsonReply[Body any](status int, body Body) reply {
	data, _ := json.Marshal(body) // The views hold nothing that cannot be encoded.
	return reply{status: status, contentType: "application/json", body: append(data, '\n')}
}

func ok[Body any](body Body) reply { return jsonReply(http.StatusOK, body) }

func page(status int) reply {
	return reply{status: status, contentType: "text/html", body: fmt.Appendf(nil, "<html><head><title>%d %s</title></head></html>", status, http.StatusText(status))}
}

// errorText is one or several. The API has four shapes of error, and which call uses which is a guess.
type errorText interface{ string | []string }

func message[Text errorText](status int, text Text) reply {
	return jsonReply(status, struct {
		Code    int  `json:"code"`
		Message Text `json:"message"`
	}{status, text})
}

func description[Text errorText](status int, text Text) reply {
	return jsonReply(status, struct {
		Code        int  `json:"code"`
		Description Text `json:"description"`
	}{status, text})
}

func badFields[Text errorText](field string, text Text) reply {
	return jsonReply(http.StatusBadRequest, struct {
		Errors map[string]Text `json:"errors"`
	}{map[string]Text{field: text}})
}

func schemaErrors(byField map[string][]string) reply {
	return jsonReply(http.StatusBadRequest, struct {
		SchemaErrors map[string][]string `json:"schema_errors"`
	}{byField})
}

// refuse answers a request that the device's state forbids.
func (s *Simulator) refuse(text string) reply {
	return message(cmp.Or(s.site.Quirks.RefusalStatus, http.StatusBadRequest), text)
}
