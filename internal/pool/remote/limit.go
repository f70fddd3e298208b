package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
)

// Whoever writes a Secret chooses the server, so what it can make the manager hold is bounded. A
// Machine has some 8 KiB, and etcd stores no object of over 1.5 MiB.
const (
	mostReplyBytes = 32 << 20
	mostEventBytes = 4 << 20
	// An object that is empty on the wire still takes a kilobyte when decoded.
	mostItems = 20_000
)

// excessError names the limit that a reply was over.
type excessError string

func (e excessError) Error() string { return string(e) }

const (
	errLargeReply excessError = "a reply of over 32 MiB"
	errLargeEvent excessError = "an event of over 4 MiB"
	errLongList   excessError = "a list of over 20,000 objects"
	errPagedList  excessError = "a list in pages"
)

// meter counts what the watches that follow one list have brought, since they could add objects
// without end. It travels in their requests' context.
type meter struct {
	bytes, events atomic.Int64
	// relist replaces all that they have stored, and fail ends the session.
	relist func()
	fail   func(error)
}

type meterKey struct{}

func (m *meter) into(ctx context.Context) context.Context {
	return context.WithValue(ctx, meterKey{}, m)
}

// limited is a transport. It sees replies after they were unpacked.
type limited struct{ next http.RoundTripper }

// WrappedRoundTripper lets client-go close idle connections.
func (l limited) WrappedRoundTripper() http.RoundTripper { return l.next }

func (l limited) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	// Only JSON is asked for and counted, so nothing may be decoded as YAML, with its aliases. Text is
	// never decoded, and may say why a write was refused.
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/") {
		response.Header.Set("Content-Type", "application/json")
	}
	if m, metered := request.Context().Value(meterKey{}).(*meter); metered && request.URL.Query().Has("watch") && response.StatusCode == http.StatusOK {
		response.Body = newEvents(response.Body, m)
		return response, nil
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, mostReplyBytes+1))
	if err != nil {
		return nil, err
	}
	if len(body) > mostReplyBytes {
		return nil, errLargeReply
	}
	var list struct{ Items itemCount }
	// Its decoder reports any other fault.
	if _ = json.Unmarshal(body, &list); list.Items > mostItems {
		return nil, errLongList
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// itemCount adds up the lengths of lists, and holds none of them.
type itemCount int

func (n *itemCount) UnmarshalJSON(text []byte) error {
	var items []struct{}
	_ = json.Unmarshal(text, &items) // An item that is no object counts too.
	*n += itemCount(len(items))
	return nil
}

// events passes a watch on, one whole event at a time.
type events struct {
	io.Closer
	meter   *meter
	source  *io.LimitedReader
	decoder *json.Decoder
	pending json.RawMessage
}

func newEvents(body io.ReadCloser, m *meter) *events {
	source := &io.LimitedReader{R: body}
	return &events{Closer: body, meter: m, source: source, decoder: json.NewDecoder(source)}
}

func (e *events) Read(into []byte) (int, error) {
	if len(e.pending) == 0 {
		if err := e.next(); err != nil {
			return 0, err
		}
	}
	n := copy(into, e.pending)
	e.pending = e.pending[n:]
	return n, nil
}

func (e *events) next() error {
	// What the decoder has read ahead counts too, or its buffer could double with each event.
	ahead, _ := io.Copy(io.Discard, e.decoder.Buffered())
	e.source.N = mostEventBytes - ahead
	err := e.decoder.Decode(&e.pending)
	switch {
	case e.source.N <= 0 && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)):
		e.meter.fail(errLargeEvent)
	case e.meter.bytes.Add(int64(len(e.pending))) > mostReplyBytes, e.meter.events.Add(1) > mostItems:
		e.meter.relist()
	}
	return err
}
