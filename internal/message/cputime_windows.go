package message

import (
	"time"

	"golang.org/x/sys/windows"
)

// cpuTime returns the CPU time that this process has used in user mode.
func cpuTime() time.Duration {
	var created, exited, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user) // It fails only for an invalid handle.
	return time.Duration(int64(user.HighDateTime)<<32+int64(user.LowDateTime)) * 100 * time.Nanosecond
}
