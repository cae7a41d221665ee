package update

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// paddingLines is how many empty lines the parser gets before a document. It omits or misreports
// the line of an error on the first line.
const paddingLines = 1

var (
	errParserFailed = errors.New("the parser cannot read it")

	// The parser takes a CRLF between comments for an empty line, and misreads the lines after a
	// stray byte order mark. These replacements keep every line and column.
	parserSpelling   = strings.NewReplacer("\r\n", "\n", "\r", "\n", byteOrderMark, "\ufffd")
	versionDirective = regexp.MustCompile(`(?m)^(%YAML[ \t]+1\.)2`)
)

// documentFault is why a document was not parsed, and where in it.
type documentFault struct {
	fault
	offset int
}

// parseDocument returns the tree of one document. Aliases stay references, so they cost nothing.
func parseDocument(document string) (*yaml.Node, *documentFault) {
	if offset := indexUnprintable(document); offset >= 0 {
		return nil, &documentFault{invalidYAML("it has a control character, or is neither UTF-8 nor UTF-16 with a byte order mark"), offset}
	}
	if estimateNodes(document) > maxNodes {
		return nil, &documentFault{faultNodeCount, 0}
	}
	source := parserSource(document)
	root, err := decode(source, paddingLines)
	if err != nil {
		line, cause := explain(err, source)
		lines := parserCursor{text: strings.TrimRight(document, whiteSpace), position: fileStart}
		offset := lineStart(document, 0, lines.offsetOf(position{line, 1}))
		return nil, &documentFault{invalidYAML(cause + invisibleCause(document, offset)), offset}
	}
	return root, nil
}

func indexUnprintable(text string) int {
	for offset, r := range text {
		if !isPrintable(r) || r == utf8.RuneError && !strings.HasPrefix(text[offset:], "\ufffd") {
			return offset
		}
	}
	return -1
}

func parserSource(document string) string {
	if strings.Contains(document, "\r") || strings.Contains(document, byteOrderMark) {
		document = parserSpelling.Replace(document)
	}
	if strings.HasPrefix(document, "%") {
		// The parser refuses version 1.2 by its number alone.
		return versionDirective.ReplaceAllString(document, "${1}1")
	}
	return document
}

// decode parses source, which holds one document at most, after padding empty lines.
func decode(source string, padding int) (root *yaml.Node, err error) {
	defer func() {
		if recover() != nil {
			root, err = nil, errParserFailed
		}
	}()
	decoder := yaml.NewDecoder(io.MultiReader(strings.NewReader(strings.Repeat("\n", padding)), strings.NewReader(source)))
	root = &yaml.Node{}
	if err := decoder.Decode(root); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	// The parser stops where the root node does, and objects to what is left only when asked for more.
	switch err := decoder.Decode(&yaml.Node{}); {
	case errors.Is(err, io.EOF):
		return root, nil
	case err == nil:
		return nil, errParserFailed
	default:
		return nil, err
	}
}
