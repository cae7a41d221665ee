package manifests

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
	kubeyaml "sigs.k8s.io/yaml"
)

type document struct {
	line int
	json json.RawMessage
}

// split returns the documents of a YAML or JSON stream.
func split(text string) ([]document, error) {
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return nil, errors.New("the encoding is neither UTF-8 nor UTF-16 with a byte order mark; save the file as one of them")
	}
	// YAML takes most JSON, but not one value after another, as jq prints them.
	if documents, err := splitJSON(text); err == nil {
		return documents, nil
	}
	documents, err := splitYAML(text)
	if err != nil {
		return nil, fmt.Errorf("%w%s", err, likelyCause(text))
	}
	return documents, nil
}

// mishaps are those for which the parser's own words do not name the cause.
var mishaps = []struct {
	pattern *regexp.Regexp
	cause   string
}{
	{regexp.MustCompile("(?m)^```"), "is a Markdown fence"},
	{regexp.MustCompile(`(?m)^ *\t+[\w-]`), "is indented with a tab"},
	{regexp.MustCompile(`(?m)(^ *|:)\x{a0}`), "has a no-break space"},
	{regexp.MustCompile(`(?m)^ *(//|/\*)`), "has a comment, which in YAML starts with #, and in JSON is not allowed"},
}

func likelyCause(text string) string {
	for _, mishap := range mishaps {
		if match := mishap.pattern.FindStringIndex(text); match != nil {
			return fmt.Sprintf("; line %d %s", strings.Count(text[:match[1]], "\n")+1, mishap.cause)
		}
	}
	return ""
}

func splitJSON(text string) ([]document, error) {
	var documents []document
	decoder := json.NewDecoder(strings.NewReader(text))
	for line, counted := 1, 0; ; {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		start := int(decoder.InputOffset()) - len(value)
		line, counted = line+strings.Count(text[counted:start], "\n"), start
		documents = append(documents, document{line, value})
	}
}

func splitYAML(text string) ([]document, error) {
	var documents []document
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		root := node.Content[0]
		converted, err := toJSON(root)
		if err != nil {
			return nil, fmt.Errorf("the document at line %d: %w", root.Line, err)
		}
		documents = append(documents, document{root.Line, converted})
	}
}

// toJSON goes through Kubernetes' own converter, so that `yes` and `010` mean what they do to kubectl.
func toJSON(root *yaml.Node) ([]byte, error) {
	// This finds a key that is given twice, which is what a forgotten --- looks like.
	var checked any
	if err := root.Decode(&checked); err != nil {
		if faults, ok := errors.AsType[*yaml.TypeError](err); ok {
			return nil, errors.New(faults.Errors[0])
		}
		return nil, err
	}
	simplify(root)
	text, err := yaml.Marshal(root)
	if err != nil {
		return nil, err
	}
	return kubeyaml.YAMLToJSON(text)
}

// simplify takes away what the encoder does not always write back faithfully.
func simplify(node *yaml.Node) {
	node.HeadComment, node.LineComment, node.FootComment = "", "", ""
	if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		node.Style = yaml.DoubleQuotedStyle
	}
	node.Style &^= yaml.FlowStyle
	for _, child := range node.Content {
		simplify(child)
	}
}
