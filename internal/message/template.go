package message

import (
	"errors"
	"strings"
)

const (
	templateName = "commit message"
	// maxErrorBytes keeps an error that quotes a large value short enough for a status condition.
	maxErrorBytes = 1 << 10
)

// ErrUnavailable means that the child process that runs a template could not
// start, or was ended from outside. The template is not at fault, so try again.
var ErrUnavailable = errors.New("the process that runs templates is unavailable")

var errNUL = errors.New("the template's output has a NUL byte, which a commit message cannot hold")

// Template is a message template that parses. It is safe for concurrent use.
type Template struct {
	// source is empty for the default message.
	source string
}

// Parse checks a template's syntax, its size and the functions that it names.
// Empty text stands for the default message.
func Parse(text string) (*Template, error) {
	if text == "" {
		return &Template{}, nil
	}
	if len(text) > maxSource {
		return nil, errSourceTooLong
	}
	if _, err := parseTemplate(text); err != nil {
		return nil, shorten(err)
	}
	return &Template{text}, nil
}

// Render returns the message for a commit: the template's output, byte for
// byte apart from reserved trailers, or the default message if that is blank. Any error but ErrUnavailable is
// a fault of the template, and names the limit if it passed one.
//
// The template runs in a child process, so the program must call RunIfChild.
// Calls for one namespace run one at a time.
func (t *Template) Render(c Commit) (string, error) {
	if t.source == "" {
		return defaultMessage(c), nil
	}
	text, err := children.render(t.source, c.forTemplate())
	switch {
	case err != nil:
		return "", err
	case strings.Contains(text, "\x00"):
		return "", errNUL
	case strings.TrimSpace(text) == "":
		// Flux commits a blank message, so a refusal would stop automations that work there.
		return defaultMessage(c), nil
	}
	return defuseReserved(text), nil
}

// shorten cuts the middle out of a long error, since its place comes first and its cause last.
func shorten(err error) error {
	text := err.Error()
	if len(text) <= maxErrorBytes {
		return err
	}
	return errors.New(clip(text, maxErrorBytes/2) + strings.ToValidUTF8(text[len(text)-maxErrorBytes/2:], ""))
}
