// Package gitpatch writes the change of one file as a patch that `git apply` accepts.
package gitpatch

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Diff returns the patch, which is always valid UTF-8: a file that is not gets a binary one.
// The path is from the repository's root.
func Diff(path string, before, after []byte) string {
	if bytes.Equal(before, after) {
		return ""
	}
	var patch strings.Builder
	from, to := quote("a/"+path), quote("b/"+path)
	fmt.Fprintf(&patch, "diff --git %s %s\n", from, to)
	if !isText(before) || !isText(after) {
		writeBinary(&patch, before, after)
		return patch.String()
	}
	end := "\n"
	if strings.Contains(path, " ") {
		// The tab tells the name from a timestamp.
		end = "\t\n"
	}
	patch.WriteString("--- " + from + end + "+++ " + to + end)
	writeHunks(&patch, string(before), string(after))
	return patch.String()
}

func isText(content []byte) bool {
	return utf8.Valid(content) && bytes.IndexByte(content, 0) < 0
}

// quote writes an unusual name as a C string, as Git does.
func quote(name string) string {
	var quoted strings.Builder
	for _, c := range []byte(name) {
		switch {
		case c == '"' || c == '\\':
			quoted.Write([]byte{'\\', c})
		case c < ' ' || c > '~':
			fmt.Fprintf(&quoted, `\%03o`, c)
		default:
			quoted.WriteByte(c)
		}
	}
	if quoted.Len() == len(name) {
		return name
	}
	return `"` + quoted.String() + `"`
}
