package gitserver

import (
	"crypto/sha256"
	"encoding/hex"
	"math/rand/v2"
)

// Noise is text that does not compress to less than half, and is the same for the same seed.
func Noise(seed string, size int) string {
	data := make([]byte, size/2)
	_, _ = rand.NewChaCha8(sha256.Sum256([]byte(seed))).Read(data)
	return hex.EncodeToString(data)
}
