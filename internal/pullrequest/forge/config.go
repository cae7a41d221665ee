package forge

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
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

// Check fails unless the provider and the addresses lead to a repository.
func (c Config) Check() error {
	_, err := c.locate()
	return err
}

// IsOwnForge reports whether the API belongs to the host of RepositoryURL, so
// that the source's own token may be sent there. When unsure, it says no.
func (c Config) IsOwnForge() bool {
	at, err := c.locate()
	if err != nil {
		return false
	}
	own := apiOrigin(c.Provider, webOrigin(at.source))
	if at.source.Scheme == "ssh" {
		// An SSH address says nothing of the web server's port.
		return at.api.Scheme == "https" && at.api.Hostname() == own.Hostname()
	}
	return sameOrigin(at.api, own)
}

// location is where a repository is found in its forge's API.
type location struct {
	source *url.URL
	// api has no trailing slash.
	api *url.URL
	// project is the repository's path, such as group/subgroup/name.
	project string
}

func (l location) ownerAndName() (owner, name string) {
	owner, name, _ = strings.Cut(l.project, "/")
	return owner, name
}

func (c Config) locate() (location, error) {
	kind, known := providers[c.Provider]
	if !known {
		return location{}, fmt.Errorf("unknown provider %q: use github, gitlab or gitea", c.Provider)
	}
	source, ok := parseURL(c.RepositoryURL, "http", "https", "ssh")
	if !ok {
		return location{}, errors.New("the source's URL is not an http, https or ssh address")
	}
	project := segments(strings.TrimSuffix(strings.TrimRight(source.Path, "/"), ".git"))
	root, err := c.root(source, project)
	if err != nil {
		return location{}, err
	}
	// A forge's sub-path shows in its web addresses only.
	subPath := segments(root.Path)
	if source.Scheme != "ssh" && len(project) >= len(subPath)+2 && slices.Equal(project[:len(subPath)], subPath) {
		project = project[len(subPath):]
	}
	if len(project) < 2 || len(project) > 2 && !kind.subgroups || slices.ContainsFunc(project, isDots) {
		return location{}, fmt.Errorf("the source's path %q is not the owner and name of a %s repository: check provider and apiURL",
			source.Path, kind.name)
	}

	api := apiOrigin(c.Provider, root)
	api.Path = root.Path
	if c.Provider != v1alpha2.ForgeGitHub || !isGitHubCloudAPI(api.Hostname()) {
		api.Path += kind.apiPath
	}
	return location{source: source, api: api, project: strings.Join(project, "/")}, nil
}

// root returns the forge's address without the API's own path.
func (c Config) root(source *url.URL, project []string) (*url.URL, error) {
	root := webOrigin(source)
	if c.APIURL != "" {
		given, ok := parseURL(c.APIURL, "http", "https")
		if !ok || given.User != nil || given.RawQuery != "" || given.Fragment != "" {
			return nil, errors.New("apiURL must be an http or https address without credentials or a query")
		}
		root = &url.URL{Scheme: given.Scheme, Host: given.Host, Path: strings.TrimRight(given.Path, "/")}
	} else if c.Provider == v1alpha2.ForgeGitea && source.Scheme != "ssh" && len(project) > 2 {
		root.Path = "/" + strings.Join(project[:len(project)-2], "/")
	}
	for provider, kind := range providers {
		if provider != c.Provider && (strings.HasSuffix(root.Path, kind.apiPath) || slices.Contains(kind.hosts, root.Host)) {
			return nil, fmt.Errorf("%s belongs to %s, not %s: check provider and apiURL", root, kind.name, providers[c.Provider].name)
		}
	}
	root.Path = strings.TrimSuffix(root.Path, providers[c.Provider].apiPath)
	return root, nil
}

// webHosts maps the public forges' other names to their own.
var webHosts = map[string]string{
	"ssh.github.com":    "github.com",
	"www.github.com":    "github.com",
	"altssh.gitlab.com": "gitlab.com",
}

func webOrigin(source *url.URL) *url.URL {
	origin := &url.URL{Scheme: source.Scheme, Host: source.Host}
	if source.Scheme == "ssh" {
		origin.Scheme, origin.Host = "https", strings.TrimSuffix(source.Host, ":"+source.Port())
	}
	origin.Host = cmp.Or(webHosts[origin.Host], origin.Host)
	return origin
}

// apiOrigin differs from the web's only in GitHub's cloud, which has a host for its API.
func apiOrigin(provider v1alpha2.ForgeProvider, web *url.URL) *url.URL {
	if host := "api." + strings.TrimSuffix(web.Host, ":443"); provider == v1alpha2.ForgeGitHub && isGitHubCloudAPI(host) {
		return &url.URL{Scheme: "https", Host: host}
	}
	return &url.URL{Scheme: web.Scheme, Host: web.Host}
}

// isGitHubCloudAPI matches api.github.com and api.SUBDOMAIN.ghe.com.
func isGitHubCloudAPI(host string) bool {
	return host == "api.github.com" ||
		strings.HasPrefix(host, "api.") && strings.HasSuffix(host, ".ghe.com") && strings.Count(host, ".") == 3
}

func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

func port(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}

// parseURL drops the parser's error, which would repeat any credentials.
func parseURL(text string, schemes ...string) (*url.URL, bool) {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" || !slices.Contains(schemes, parsed.Scheme) || !isVisibleASCII(parsed.Host) {
		return nil, false
	}
	parsed.Host = strings.ToLower(parsed.Host)
	return parsed, true
}

func isVisibleASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}

func segments(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

func isDots(segment string) bool { return segment == "." || segment == ".." }
