package forge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/imageautomationcontroller/image-automation-controller/internal/plan/forgeurl"
)

const (
	userAgent     = "image-automation-controller"
	maxReplyBytes = 16 << 20
	// maxReplyTokens bounds what a reply decodes to: "{}" can become a large
	// struct. This leaves 4,000 for each request of a full page.
	maxReplyTokens = 200_000
)

var errReplyTooLarge = fmt.Errorf("the reply is over the limit of %d MiB or %d JSON tokens", maxReplyBytes>>20, maxReplyTokens)

// transport sits under each forge's client. It alone has the token, and it
// passes on only bounded, successful replies, so that all three fail alike.
type transport struct {
	next http.RoundTripper
	// forge and needs are for errors: the provider's name, and the rights that its token needs.
	forge, needs string
	api          *url.URL
	token        string
	timeout      time.Duration
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if !forgeurl.SameOrigin(request.URL, t.api) {
		if request.Body != nil {
			_ = request.Body.Close() // It is in memory.
		}
		return nil, fmt.Errorf("the server redirects to %s://%s, where the token is not sent: %s",
			request.URL.Scheme, request.URL.Host, checkProvider)
	}
	response, body, err := t.exchange(request)
	if err != nil {
		return nil, err
	}
	if mayFollow(request, response) {
		return response, nil
	}
	if response.StatusCode/100 != 2 || !json.Valid(body) {
		return nil, t.refusalIn(response, body)
	}
	if err := checkShape(body); err != nil {
		return nil, err
	}
	return response, nil
}

// exchange sends a request with the token, and reads the whole reply within the timeout.
func (t *transport) exchange(request *http.Request) (*http.Response, []byte, error) {
	ctx, cancel := context.WithTimeoutCause(request.Context(), t.timeout,
		fmt.Errorf("no answer within the source's timeout of %s", t.timeout))
	defer cancel()
	request = request.Clone(ctx)
	// Every kind of token of every forge works in this form.
	request.Header.Set("Authorization", "Bearer "+t.token)
	request.Header.Set("User-Agent", userAgent)

	response, err := t.next.RoundTrip(request)
	var body []byte
	if err == nil {
		body, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
		err = errors.Join(err, response.Body.Close())
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, nil, context.Cause(ctx)
	case err != nil:
		return nil, nil, fmt.Errorf("no reply from the forge: %w", err)
	case len(body) > maxReplyBytes:
		return nil, nil, errReplyTooLarge
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, body, nil
}

// mayFollow allows the redirects that keep the method. After the others a
// write would be repeated as a read, and seem to have worked.
func mayFollow(request *http.Request, response *http.Response) bool {
	if response.Header.Get("Location") == "" {
		return false
	}
	switch response.StatusCode {
	case http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return true
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther:
		return request.Method == http.MethodGet
	default:
		return false
	}
}

// checkShape refuses valid JSON that would harm a client: too much of it, or a
// null in a list, which no forge sends and on which GitLab's client panics.
func checkShape(body []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	inList := []bool{false}
	for range maxReplyTokens {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		switch token {
		case json.Delim('['), json.Delim('{'):
			inList = append(inList, token == json.Delim('['))
		case json.Delim(']'), json.Delim('}'):
			inList = inList[:len(inList)-1]
		case nil:
			if inList[len(inList)-1] {
				return errUnexpectedReply
			}
		}
		if len(inList) == 1 {
			return nil
		}
	}
	return errReplyTooLarge
}
