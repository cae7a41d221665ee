package gitauth

import (
	"bytes"
	"fmt"
	"io"

	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/ProtonMail/go-crypto/openpgp/s2k"
)

// RFC 9580's setting for small machines, 64 MiB and three passes, is within these.
const (
	maxArgon2MiB    = 64
	maxArgon2Passes = 16
)

// checkArgon2 refuses a key whose passphrase would take too much to stretch: a key may ask for 2 TiB.
// The library hides the parameters, so they are read from the packet, as in RFC 9580, section 5.5.3.
func checkArgon2(key *packet.PrivateKey) error {
	public, err := packetBody(key.PublicKey.Serialize)
	if err != nil {
		return err
	}
	private, err := packetBody(key.Serialize)
	if err != nil {
		return err
	}
	// Argon2 goes only with AEAD. Usage, cipher and mode come first, and in version 6 two lengths as well.
	protection, start := private[len(public):], 3
	if key.Version == 6 {
		start += 2
	}
	if packet.S2KType(protection[0]) != packet.S2KAEAD || s2k.Mode(protection[start]) != s2k.Argon2S2K {
		return nil
	}
	parameters := protection[start+1+s2k.Argon2SaltSize:]
	passes, mib := parameters[0], int64(1)<<parameters[2]>>10
	if mib > maxArgon2MiB || passes > maxArgon2Passes {
		return fmt.Errorf("its Argon2 protection takes %d MiB and %d passes, and the limits are %d MiB and %d passes", mib, passes, maxArgon2MiB, maxArgon2Passes)
	}
	return nil
}

func packetBody(serialize func(io.Writer) error) ([]byte, error) {
	var buffer bytes.Buffer
	if err := serialize(&buffer); err != nil {
		return nil, err
	}
	opaque, err := packet.NewOpaqueReader(&buffer).Next()
	if err != nil {
		return nil, err
	}
	return opaque.Contents, nil
}
