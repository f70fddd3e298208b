package driver

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Class sorts errors by the lifecycle's reaction to them.
type Class int

// The error classes.
const (
	// OutcomeUnknown: the call may yet take effect. It is not repeated, and the claim is not given
	// up, before the settle time has passed. An error without a class has this one.
	OutcomeUnknown Class = iota
	// Transient: the call is over, or was never sent. Back off and read again.
	Transient
	// NoCapacity: nothing free matches. Wait for the inventory to change.
	NoCapacity
	// Misconfigured: a person must act. Retry slowly, and when the spec or the Secret changes.
	Misconfigured
	// InstanceFailed: this instance will not come up. Release it and try another.
	InstanceFailed
	// NotOurs: someone else has the instance. Touch nothing.
	NotOurs
)

// ErrNoTemplate is in the error of a pick that fails because the VM template is out of reach.
var ErrNoTemplate = errors.New("no VM can be cloned")

// Error is a driver's error. Its text is shown to users, so it names the cause and the remedy,
// holds no secret, and stays the same while the cause does.
type Error struct {
	Class Class
	// RetryAfter is the least wait that the back end asked for.
	RetryAfter time.Duration
	// Throttled is true if the back end turned the request away as one too many.
	Throttled bool
	// HostOffline is true if the back end answers, and says that the instance's host does not.
	HostOffline bool
	Err         error
}

func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// Errorf makes an error of a class.
func Errorf(class Class, format string, args ...any) error {
	return &Error{Class: class, Err: fmt.Errorf(format, args...)}
}

// ClassOf returns the class of a non-nil error.
func ClassOf(err error) Class {
	if classified, ok := errors.AsType[*Error](err); ok {
		return classified.Class
	}
	return OutcomeUnknown
}

// Is reports whether err is an error of the class.
func Is(err error, class Class) bool { return err != nil && ClassOf(err) == class }

// IsHostOffline reports whether err says that an instance's host is offline.
func IsHostOffline(err error) bool {
	classified, ok := errors.AsType[*Error](err)
	return ok && classified.HostOffline
}

// RetryAfter returns the least wait that the back end asked for, or zero.
func RetryAfter(err error) time.Duration {
	if classified, ok := errors.AsType[*Error](err); ok {
		return classified.RetryAfter
	}
	return 0
}

// Enumerate lists names for a message: sorted, so that the message is stable, and not too many.
func Enumerate(names []string) string {
	const most = 12
	names = slices.Sorted(slices.Values(names))
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	default:
		return strings.Join(names, ", ")
	}
}

// Settled marks the failure of a read as harmless. Within a call, it would otherwise be taken for
// the unknown outcome of that call.
func Settled(err error) error {
	if Is(err, OutcomeUnknown) {
		return &Error{Class: Transient, Err: err}
	}
	return err
}

// OneLine makes a back end's text fit for a message.
func OneLine(text string) string {
	const most = 400
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " "))
	if len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return string(runes)
}
