//go:build !linux

package message

// limitAddressSpace does nothing here. Only the CLI runs on these systems, with its user's own templates.
func limitAddressSpace() (restore func() error, err error) {
	return func() error { return nil }, nil
}
