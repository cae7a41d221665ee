package gitwire

import (
	"bytes"
	"errors"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
)

const (
	// askForV2 goes in an HTTP header, or in a variable over SSH. A server that does not know it answers in v0.
	askForV2 = "version=2"

	listCommand  = "ls-refs"
	fetchCommand = "fetch"
	// delimiter separates the sections of a v2 message. go-git's codecs do not know it.
	delimiter = "0001"
)

// encodeCommand makes a request of protocol v2.
func encodeCommand(name string, offered capabilities, arguments []string) (payload, error) {
	var body bytes.Buffer
	lines := pktline.NewEncoder(&body)
	err := lines.Encodef("command=%s\n", name)
	if offered.has(capability.Agent) {
		err = errors.Join(err, lines.Encodef("agent=%s\n", agent))
	}
	body.WriteString(delimiter)
	for _, argument := range arguments {
		err = errors.Join(err, lines.EncodeString(argument+"\n"))
	}
	err = errors.Join(err, lines.Flush())
	return payload{lines: body.Bytes(), v2: true}, err
}
