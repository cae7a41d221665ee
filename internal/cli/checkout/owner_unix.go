//go:build unix

package checkout

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner matters to root in a container, with a user's checkout mounted. Others may be refused, which does no harm.
func keepOwner(file *os.File, original fs.FileInfo) {
	if stat, ok := original.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(int(stat.Uid), int(stat.Gid))
	}
}
