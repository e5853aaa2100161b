package main

import "C"
import "unsafe"

func main() {}

//export scale
//go:noinline
func scale(a float32, x, y *float32, n int) {
	out := unsafe.Slice(y, n)
	for i, value := range unsafe.Slice(x, n) {
		out[i] = a * value
	}
}

// Entering Go from C is slow. The harness calls this once for a whole sample.
//
//export scale_repeat
func scale_repeat(calls uint64, a float32, x, y *float32, n int) {
	for range calls {
		scale(a, x, y, n)
	}
}
