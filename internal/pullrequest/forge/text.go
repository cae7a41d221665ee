package forge

import (
	"regexp"
	"strings"
)

const (
	markerStart = "<!-- image-automation-controller"
	markerEnd   = " -->"
)

var (
	changePattern = regexp.MustCompile(`^[0-9a-fA-F]+$`)
	markerPattern = regexp.MustCompile(markerStart + `(?: change=([0-9a-fA-F]+))?` + markerEnd)
	// draftPrefix is how a person holds a request back on GitLab and Gitea.
	draftPrefix = regexp.MustCompile(`^(?i:(?:draft|wip):|\[(?:draft|wip)\]|\(draft\)) *`)
)

func withMarker(body, change string) string {
	return strings.TrimSpace(body + "\n\n" + markerStart + " change=" + change + markerEnd)
}

// changeIn reads the last marker, since ours follows all other text that we write.
func changeIn(body string) string {
	markers := markerPattern.FindAllStringSubmatch(body, -1)
	if len(markers) == 0 {
		return ""
	}
	return markers[len(markers)-1][1]
}

func withoutChange(body string) string {
	return markerPattern.ReplaceAllLiteralString(body, markerStart+markerEnd)
}

// keepDraft returns the wanted title, still a draft's if a person made the current one so.
func keepDraft(current, wanted string) string {
	if draftPrefix.MatchString(wanted) {
		return wanted
	}
	return draftPrefix.FindString(current) + wanted
}

// says overlooks the white space that forges and their editors change.
func (t text) says(other text) bool {
	tidy := func(s string) string { return strings.TrimSpace(strings.ReplaceAll(s, "\r", "")) }
	return tidy(t.title) == tidy(other.title) && tidy(t.body) == tidy(other.body)
}
