package forge

import (
	"context"
	"net/http"

	"github.com/imageautomationcontroller/image-automation-controller/api/v1alpha2"
	"github.com/imageautomationcontroller/image-automation-controller/internal/plan/forgeurl"
)

// provider holds the facts about one kind of forge.
type provider struct {
	// needs tells a user what the token must be allowed.
	needs   string
	connect func(forgeurl.Location, *http.Client) (api, error)
}

var providers = map[v1alpha2.ForgeProvider]provider{
	v1alpha2.ForgeGitHub: {
		needs:   "the repo scope, or write access to pull requests and read access to contents",
		connect: connectGitHub,
	},
	v1alpha2.ForgeGitLab: {
		needs:   "the api scope and the Developer role",
		connect: connectGitLab,
	},
	v1alpha2.ForgeGitea: {
		needs:   "write access and write:repository; for labels also write:issue and read:organization",
		connect: connectGitea,
	},
}

// api is one repository's requests on one kind of forge. It decides nothing.
type api interface {
	// list returns a page of requests, newest first, and whether another follows.
	// It may include requests of other branches.
	list(ctx context.Context, q query, page int) (pulls []pull, more bool, err error)
	create(ctx context.Context, b branches, t text) (pull, error)
	edit(ctx context.Context, number int64, t text) (pull, error)
	// close replaces the body and closes the request in one call.
	close(ctx context.Context, number int64, body string) error
	// addLabels keeps the request's other labels, and creates those that are unknown.
	addLabels(ctx context.Context, number int64, labels []string) error
}

type branches struct{ head, base string }

type text struct{ title, body string }

// query has no head or no base where any will do.
type query struct {
	branches
	onlyOpen bool
}

type state int

const (
	stateClosed state = iota
	stateOpen
	stateMerged
)

// pull is a request as a forge describes it.
type pull struct {
	branches
	text
	number   int64
	url      string
	state    state
	fromFork bool
	labels   []string
}

func convert[From, To any](items []From, mapping func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = mapping(item)
	}
	return converted
}
