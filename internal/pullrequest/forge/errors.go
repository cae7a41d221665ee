package forge

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode"
)

// Error is every error of Ensure and Close. Its text is one line without the token.
type Error struct {
	// RetryAfter is how long the forge asked to be left alone, or zero.
	RetryAfter time.Duration
	Err        error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

const (
	checkProvider = "check provider and apiURL"

	maxServerWords = 200
	maxCauseBytes  = 600
	// minSecretLength keeps a trivial token from blotting out ordinary words.
	minSecretLength = 4
)

var errUnexpectedReply = errors.New("the reply is not what the API gives: " + checkProvider)

// cleanError has text that is safe to show, in place of its cause's.
type cleanError struct {
	text  string
	cause error
}

func (e *cleanError) Error() string { return e.text }
func (e *cleanError) Unwrap() error { return e.cause }

// failed names the step, the repository and the cause.
func (c *Client) failed(step string, err error) error {
	// The call's URL would only repeat the repository.
	if call, ok := errors.AsType[*url.Error](err); ok {
		err = call.Err
	}
	if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = errUnexpectedReply
	}
	cause := oneLine(c.redact(err.Error()), maxCauseBytes)
	failure := &Error{Err: &cleanError{
		text:  fmt.Sprintf("failed to %s in %q at %s: %s", step, c.at.Project, c.at.API, cause),
		cause: err,
	}}
	if refused, ok := errors.AsType[*refusal](err); ok {
		failure.RetryAfter = refused.retryAfter
	}
	return failure
}

func (c *Client) redact(text string) string { return redact(text, c.token) }

func redact(text, token string) string {
	if len(token) < minSecretLength {
		return text
	}
	return strings.NewReplacer(token, "***", url.QueryEscape(token), "***").Replace(text)
}

// oneLine makes a short line of text that a server may have written.
func oneLine(text string, limit int) string {
	if len(text) > limit {
		text = text[:limit] + "..."
	}
	blank := func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, ""), blank), " ")
}
