// Package forge keeps one pull request for a branch on GitHub, GitLab, Gitea or
// Forgejo. It remembers nothing: a marker in each request's body is its only state.
package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/plan/forgeurl"
)

const (
	defaultTimeout = time.Minute
	maxURLBytes    = 512
)

// Config says which repository holds the requests, and how to reach its forge.
type Config struct {
	Provider v1alpha2.ForgeProvider
	// RepositoryURL is the source's URL: http, https or ssh, without credentials.
	RepositoryURL string
	// APIURL is needed only where it does not follow from RepositoryURL.
	APIURL string
	Token  string
	// Transport has the source's proxy and CA.
	Transport http.RoundTripper
	// Timeout bounds each request.
	Timeout time.Duration
}

// Client calls the forge of one repository. It is safe for concurrent use.
type Client struct {
	api   api
	at    forgeurl.Location
	token string
}

// Proposal is what a branch's request should say.
type Proposal struct {
	// Head and Base are branch names.
	Head, Base  string
	Title, Body string
	Labels      []string
	// Change is a hex digest that identifies the proposed change.
	Change string
}

// Request is a pull or merge request.
type Request struct {
	Number int64
	// URL is empty if the forge gave none that is safe to show.
	URL  string
	Open bool
}

// New checks the configuration. It makes no request.
func New(config Config) (*Client, error) {
	at, err := forgeurl.Locate(config.Provider, config.RepositoryURL, config.APIURL)
	if err != nil {
		return nil, err
	}
	// A Secret made from a file often ends in a line break.
	token := strings.TrimSpace(config.Token)
	if token == "" || !forgeurl.IsVisibleASCII(token) {
		return nil, errors.New("the forge's token is empty, or holds a space or a character that no token has")
	}
	kind := providers[config.Provider]
	api, err := kind.connect(at, &http.Client{Transport: &transport{
		next:    cmp.Or(config.Transport, http.DefaultTransport),
		forge:   at.Forge,
		needs:   kind.needs,
		api:     at.API,
		token:   token,
		timeout: cmp.Or(config.Timeout, defaultTimeout),
	}})
	if err != nil {
		return nil, fmt.Errorf("failed to set up the %s client: %w", at.Forge, err)
	}
	return &Client{api: api, at: at, token: token}, nil
}

// Ensure keeps exactly one open request from Head to Base, unless a person
// closed the latest one and it has the same Change. If a step fails once the
// request is known to exist, Ensure returns the request along with the error.
func (c *Client) Ensure(ctx context.Context, p Proposal) (Request, error) {
	if !changePattern.MatchString(p.Change) {
		return Request{}, &Error{Err: fmt.Errorf("the change %q is not a hex digest", p.Change)}
	}
	current, err := c.findOrCreate(ctx, p)
	if err == nil && current.state == stateOpen {
		current, err = c.update(ctx, current, p)
	}
	return Request{Number: current.number, URL: c.safeURL(current.url), Open: current.state == stateOpen}, err
}

// Close closes our open request from head, if there is one, in a way
// that lets its change be proposed again. Call it before deleting the branch:
// a forge then closes the request by itself, which looks like a person's refusal.
func (c *Client) Close(ctx context.Context, head string) error {
	open, err := c.findOpen(ctx, head)
	if err != nil {
		return err
	}
	return c.withdraw(ctx, open)
}

func (c *Client) findOrCreate(ctx context.Context, p Proposal) (pull, error) {
	b := branches{p.Head, p.Base}
	open, err := c.findOpen(ctx, p.Head)
	if err != nil {
		return pull{}, err
	}
	// Forges refuse a second request for one base, except from calls that overlap. The newest stays, since only
	// its closing counts as a refusal. One for another base would now propose to merge Base into that.
	if i := slices.IndexFunc(open, func(request pull) bool { return request.base == p.Base }); i >= 0 {
		return open[i], c.withdraw(ctx, slices.Concat(open[:i], open[i+1:]))
	}
	if err := c.withdraw(ctx, open); err != nil {
		return pull{}, err
	}

	latest, err := c.findLatest(ctx, b)
	if err != nil {
		return pull{}, err
	}
	if latest.state == stateOpen || latest.state == stateClosed && changeIn(latest.body) == p.Change {
		return latest, nil
	}

	created, err := checked(c.api.create(ctx, b, text{p.Title, withMarker(p.Body, p.Change)}))
	if err != nil {
		return pull{}, c.failed("open a pull request", err)
	}
	return created, nil
}

func (c *Client) update(ctx context.Context, current pull, p Proposal) (pull, error) {
	wanted := text{keepDraft(current.title, p.Title), withMarker(p.Body, p.Change)}
	if !current.says(wanted) {
		edited, err := checked(c.api.edit(ctx, current.number, wanted))
		if err != nil {
			return current, c.failed(fmt.Sprintf("update pull request %d", current.number), err)
		}
		current = edited
	}
	if missing := missingLabels(current.labels, p.Labels); len(missing) > 0 {
		if err := c.api.addLabels(ctx, current.number, missing); err != nil {
			return current, c.failed(fmt.Sprintf("label pull request %d", current.number), err)
		}
	}
	return current, nil
}

// withdraw closes those of the requests that carry our marker.
func (c *Client) withdraw(ctx context.Context, open []pull) error {
	for _, request := range open {
		if !markerPattern.MatchString(request.body) {
			continue
		}
		if err := c.api.close(ctx, request.number, withoutChange(request.body)); err != nil {
			return c.failed(fmt.Sprintf("close pull request %d", request.number), err)
		}
	}
	return nil
}

// checked refuses a reply that decoded, but is no request.
func checked(reply pull, err error) (pull, error) {
	if err == nil && reply.number <= 0 {
		return pull{}, errUnexpectedReply
	}
	return reply, err
}

// missingLabels ignores letter case, as GitHub does.
func missingLabels(present, wanted []string) []string {
	var missing []string
	for _, label := range wanted {
		label = strings.TrimSpace(label)
		same := func(other string) bool { return strings.EqualFold(label, other) }
		if label != "" && !slices.ContainsFunc(present, same) && !slices.ContainsFunc(missing, same) {
			missing = append(missing, label)
		}
	}
	return missing
}

// safeURL returns a server's link if it is fit for status and events.
func (c *Client) safeURL(link string) string {
	parsed, ok := forgeurl.Parse(link, "http", "https")
	if !ok || parsed.User != nil || len(link) > maxURLBytes || !forgeurl.IsVisibleASCII(link) ||
		strings.ContainsAny(link, "<>\"'`\\") || c.redact(link) != link {
		return ""
	}
	return link
}
