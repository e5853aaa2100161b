// The plain loop for Go, with the arguments and output of loop.c.
//
// A further file is written for each kernel, and defines plainCall(turn).
package main

import (
	"fmt"
	"os"
	"strconv"
	"syscall"
	"time"
	"unsafe"
)

func plainMust[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Arrays stay outside Go's heap, whose size sets how often garbage is collected.
func plainLoad(path string, bytes int) unsafe.Pointer {
	file := plainMust(syscall.Open(path, syscall.O_RDONLY, 0))
	access := syscall.PROT_READ | syscall.PROT_WRITE
	return unsafe.Pointer(&plainMust(syscall.Mmap(file, 0, bytes, access, syscall.MAP_PRIVATE))[0])
}

func plainRun(stride, leastCalls, leastNs int) float64 {
	start := time.Now()
	for calls := 0; ; {
		for end := calls + stride*(1+calls/stride/16); calls < end; calls++ {
			plainCall(calls)
		}
		if elapsed := int(time.Since(start)); calls >= leastCalls && elapsed >= leastNs {
			return float64(elapsed) / float64(calls)
		}
	}
}

func main() {
	argument := func(position int) int { return plainMust(strconv.Atoi(os.Args[position])) }
	plainRun(argument(1), argument(2), argument(3))
	fmt.Println(plainRun(argument(1), 0, argument(4)))
}
