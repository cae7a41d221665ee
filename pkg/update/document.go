package update

import (
	"iter"
	"strings"
)

// documents yields the span of each YAML document, with its directives. It needs no parser, since
// "---" and "..." at the start of a line cannot be part of a value. So a broken document spoils
// no other, and one without a marker is never parsed.
func documents(text string) iter.Seq[span] {
	return func(yield func(span) bool) {
		current := splitter{directives: noDirectives}
		for from := 0; from < len(text); {
			to := nextLine(text, from)
			if finished := current.read(text[from:to], from); finished.from < finished.to && !yield(finished) {
				return
			}
			from = to
		}
		yield(span{current.start, len(text)})
	}
}

const noDirectives = -1

// splitter is what is known of the document that is being read.
type splitter struct {
	start      int
	directives int // where the directives since the last content start
}

// read takes the line at offset, and returns the document that it ends, if any.
func (s *splitter) read(line string, offset int) span {
	if rest := strings.TrimLeft(line, byteOrderMark); len(rest) < len(line) {
		// Concatenated files have byte order marks in the middle, and the parser accepts one only at the start.
		start := offset + len(line) - len(rest)
		finished := s.cut(offset, start)
		s.read(rest, start)
		return finished
	}
	switch content := strings.TrimLeft(line, whiteSpace); {
	case isDocumentMark(line, "---") && s.directives != noDirectives:
		return s.cut(s.directives, s.directives)
	case isDocumentMark(line, "---"):
		return s.cut(offset, offset)
	case isDocumentMark(line, "..."):
		return s.cut(offset, offset+len("..."))
	case strings.HasPrefix(line, "%"):
		if s.directives == noDirectives {
			s.directives = offset
		}
	case content != "" && content[0] != '#':
		s.directives = noDirectives
	}
	return span{}
}

func (s *splitter) cut(end, nextStart int) span {
	finished := span{s.start, end}
	*s = splitter{start: nextStart, directives: noDirectives}
	return finished
}

func isDocumentMark(line, mark string) bool {
	return strings.HasPrefix(line, mark) && endsToken(line, len(mark))
}
