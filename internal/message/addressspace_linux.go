package message

import (
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
)

// addressSpaceGrowth leaves room beyond maxMemory for the runtime's own tables and threads.
var addressSpaceGrowth = sync.OnceValue(func() uint64 {
	const growth = maxMemory + maxMemory/4
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return 4 * growth // The race detector maps several bytes for each byte of heap.
	}
	return growth
})

// limitAddressSpace has the kernel refuse more than addressSpaceGrowth of new mappings.
// RLIMIT_DATA would not do: Go maps its heap over a reservation, which that limit lets through at any size.
func limitAddressSpace() (restore func() error, err error) {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return nil, err
	}
	var pages uint64
	if _, err := fmt.Sscan(string(statm), &pages); err != nil {
		return nil, err
	}
	var before syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_AS, &before); err != nil {
		return nil, err
	}
	limit := syscall.Rlimit{Cur: min(pages*uint64(os.Getpagesize())+addressSpaceGrowth(), before.Cur), Max: before.Max}
	return func() error { return syscall.Setrlimit(syscall.RLIMIT_AS, &before) }, syscall.Setrlimit(syscall.RLIMIT_AS, &limit)
}
