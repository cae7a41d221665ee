//go:build unix

package message

import (
	"syscall"
	"time"
)

// cpuTime returns the CPU time that this process has used in user mode. Time in the
// kernel is mostly page faults, which are far slower on a machine that is short of memory.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for invalid arguments.
	return time.Duration(usage.Utime.Nano())
}
