package message

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

const (
	// Forges take 255 characters, and some count bytes.
	maxTitleBytes = 200
	// The table stops at the first of these limits. GitHub takes 65,536 characters.
	maxTableRows  = 100
	maxTableBytes = 32 << 10

	fallbackTitle  = "Update images"
	zeroWidthSpace = "\u200b"
)

// titleTriggers match what a forge acts on in a title, or in the merge commit
// that repeats it. The zero-width space goes after the first group.
var titleTriggers = []*regexp.Regexp{
	// A mention. The @ of a digest follows a word.
	regexp.MustCompile(`((?:^|[^A-Za-z0-9])@)[^ \x{200b}]`),
	// A reference to an issue, request, epic, snippet, milestone or label; an entity; HTML.
	regexp.MustCompile(`([#!&$%~<])[^ \x{200b}]`),
	regexp.MustCompile(`(?i)((?:^|[^a-z0-9])g[hl]-)[0-9]`),
	regexp.MustCompile(`(?i)(\[)(?:issue|work_item|epic|vulnerability):`),
	// A link, which may be an issue's.
	regexp.MustCompile(`(:)//`),
	regexp.MustCompile(`(?i)(www)\.`),
	// A draft, a slash command, and the words that turn off CI.
	regexp.MustCompile(`(?i)^([\[(]?)(?:draft|wip)\b`),
	regexp.MustCompile(`^()/`),
	regexp.MustCompile(`(?i)(\[)(?:(?:skip|no)[ _-](?:ci|actions)|(?:ci|actions)[ _-]skip)\]`),
}

// PullRequestTitle turns a subject or a title template's output into one short
// line. Titles have no escapes, so zero-width spaces break up what a forge would
// act on, such as a mention.
func PullRequestTitle(text string) string {
	blank := func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }
	title := strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, " "), blank), " ")
	if title == "" {
		return fallbackTitle
	}
	// Clip first, since the dots could complete a trigger, and again for the added spaces.
	title = clip(title, maxTitleBytes)
	for _, trigger := range titleTriggers {
		for at := trigger.FindStringSubmatchIndex(title); at != nil; at = trigger.FindStringSubmatchIndex(title) {
			title = title[:at[3]] + zeroWidthSpace + title[at[3]:]
		}
	}
	if len(title) > maxTitleBytes {
		title = strings.TrimSpace(strings.ToValidUTF8(title[:maxTitleBytes], "")) + " ..."
	}
	return title
}

// PullRequestBody describes the changes in a Markdown table of bounded size.
func PullRequestBody(c Commit) string {
	var body strings.Builder
	fmt.Fprintf(&body, "Image updates from the automation %s.\n\n", asCode(c.Automation.String()))
	body.WriteString("| Policy | File | Old | New |\n|---|---|---|---|\n")
	rows := tableRows(c)
	for i, row := range rows {
		if i == maxTableRows || body.Len()+len(row) > maxTableBytes {
			fmt.Fprintf(&body, "\nThe diff has %d more.\n", len(rows)-i)
			break
		}
		body.WriteString(row)
	}
	return body.String()
}

// tableRows gives one row to changes that differ only in the object that holds them.
func tableRows(c Commit) []string {
	var rows []string
	listed := map[string]bool{}
	for _, change := range c.sortedChanges() {
		row := fmt.Sprintf("| %s | %s | %s | %s |\n",
			asCode(change.Policy.String()), asCode(change.File), asCode(change.OldValue), asCode(change.NewValue))
		if !listed[row] {
			listed[row] = true
			rows = append(rows, row)
		}
	}
	return rows
}

var cellEscaper = strings.NewReplacer("`", `\x60`, "|", `\x7c`)

// asCode makes a user's text a code span that fits in a table's cell. The span
// alone is not enough: GitLab looks for "closes #1" in the raw text.
func asCode(text string) string {
	return "`" + cellEscaper.Replace(asText(text)) + "`"
}
