// The codegen suite in Go: the C kernels statement for statement, on slices.
//
// This file turns the C arguments into slices. Its functions may not be inlined, so that the loops
// in repeat.go pay for one ordinary call each time, as the harness's loop does for other languages.
package main

import "C"
import "unsafe"

func main() {}

// records views a flat array of n scalars as the whole records that it holds.
func records[Record, Scalar any](flat *Scalar, n int) []Record {
	first := (*Record)(unsafe.Pointer(flat))
	return unsafe.Slice(first, n/int(unsafe.Sizeof(*first)/unsafe.Sizeof(*flat)))
}

//export f32_saxpy
//go:noinline
func f32_saxpy(a float32, x, y, out *float32, n int) {
	f32Saxpy(a, unsafe.Slice(x, n), unsafe.Slice(y, n), unsafe.Slice(out, n))
}

//export f64_dot
//go:noinline
func f64_dot(x, y *float64, n int) float64 { return f64Dot(unsafe.Slice(x, n), unsafe.Slice(y, n)) }

//export f32_norm
//go:noinline
func f32_norm(x *float32, n int) float32 { return f32Norm(unsafe.Slice(x, n)) }

//export i32_madd
//go:noinline
func i32_madd(x, y *int32, n int) int32 { return i32Madd(unsafe.Slice(x, n), unsafe.Slice(y, n)) }

//export u8_count
//go:noinline
func u8_count(bytes *byte, n int, threshold byte) uint32 {
	return u8Count(unsafe.Slice(bytes, n), threshold)
}

//export u64_fnv1a
//go:noinline
func u64_fnv1a(bytes *byte, n int) uint64 { return u64Fnv1a(unsafe.Slice(bytes, n)) }

//export i32_filter_sum
//go:noinline
func i32_filter_sum(x *int32, n int, threshold int32) int64 {
	return i32FilterSum(unsafe.Slice(x, n), threshold)
}

//export i64_prefix_sum
//go:noinline
func i64_prefix_sum(x, out *int64, n int) { i64PrefixSum(unsafe.Slice(x, n), unsafe.Slice(out, n)) }

//export f32_matmul
//go:noinline
func f32_matmul(a, b, out *float32, side int) {
	n := side * side
	f32Matmul(unsafe.Slice(a, n), unsafe.Slice(b, n), unsafe.Slice(out, n), side)
}

//export stream_triad
//go:noinline
func stream_triad(a float64, x, y, out *float64, n int) {
	streamTriad(a, unsafe.Slice(x, n), unsafe.Slice(y, n), unsafe.Slice(out, n))
}

//export f32_stencil
//go:noinline
func f32_stencil(x, out *float32, n int) { f32Stencil(unsafe.Slice(x, n+2), unsafe.Slice(out, n)) }

//export u8_to_f32
//go:noinline
func u8_to_f32(scale float32, bytes *byte, out *float32, n int) {
	u8ToF32(scale, unsafe.Slice(bytes, n), unsafe.Slice(out, n))
}

//export u8_sum
//go:noinline
func u8_sum(bytes *byte, n int) uint64 { return u8Sum(unsafe.Slice(bytes, n)) }

//export bulk_copy
//go:noinline
func bulk_copy(bytes, out *byte, n int) { bulkCopy(unsafe.Slice(bytes, n), unsafe.Slice(out, n)) }

//export bulk_fill
//go:noinline
func bulk_fill(value byte, out *byte, n int) { bulkFill(value, unsafe.Slice(out, n)) }

//export copy_short
//go:noinline
func copy_short(lengths *byte, n int, source *byte, sourceLen int, out *byte, outLen int) {
	copyShort(unsafe.Slice(lengths, n), unsafe.Slice(source, sourceLen), unsafe.Slice(out, outLen))
}

//export limb_add
//go:noinline
func limb_add(x, y, out *uint64, n int) uint64 {
	return limbAdd(unsafe.Slice(x, n), unsafe.Slice(y, n), unsafe.Slice(out, n))
}

//export hash_mix
//go:noinline
func hash_mix(keys, out *uint64, n int) { hashMix(unsafe.Slice(keys, n), unsafe.Slice(out, n)) }

//export call_indirect
//go:noinline
func call_indirect(ops *byte, n int) uint64 { return callIndirect(unsafe.Slice(ops, n)) }

//export call_direct
//go:noinline
func call_direct(words *uint32, n int) uint64 { return callDirect(unsafe.Slice(words, n)) }

//export rec_particle
//go:noinline
func rec_particle(flat *float32, n int) float64 { return recParticle(records[particle](flat, n)) }

//export rec_update
//go:noinline
func rec_update(flat *int32, n int, percent int32) { recUpdate(records[order](flat, n), percent) }

//export rec_return
//go:noinline
func rec_return(words *uint32, n int) uint64 { return recReturn(unsafe.Slice(words, n)) }

//export list_walk
//go:noinline
func list_walk(next *uint32, n int) uint64 { return listWalk(unsafe.Slice(next, n)) }

//export branch_dispatch
//go:noinline
func branch_dispatch(ops *byte, n int) uint64 { return branchDispatch(unsafe.Slice(ops, n)) }

//export op_dispatch
//go:noinline
func op_dispatch(ops *byte, n int) uint64 { return opDispatch(unsafe.Slice(ops, n)) }

//export sort_blocks
//go:noinline
func sort_blocks(x *int32, n, block int) { sortBlocks(unsafe.Slice(x, n), block) }

//export recurse_fib
//go:noinline
func recurse_fib(n uint32) uint64 { return fib(n) }

//export tree_sum
//go:noinline
func tree_sum(flat *uint32, n int) uint64 { return treeSum(records[treeNode](flat, n)) }

//export str_search
//go:noinline
func str_search(text *byte, n int, needle *byte, needleLen int) uint64 {
	return strSearch(unsafe.Slice(text, n), unsafe.Slice(needle, needleLen))
}

//export binsearch
//go:noinline
func binsearch(sorted *uint32, n int, keys *uint32, keyCount int) uint64 {
	return binSearch(unsafe.Slice(sorted, n), unsafe.Slice(keys, keyCount))
}

//export parse_ints
//go:noinline
func parse_ints(text *byte, n int) int64 { return parseInts(unsafe.Slice(text, n)) }

//export result_chain
//go:noinline
func result_chain(words *uint32, n int) uint64 { return resultChain(unsafe.Slice(words, n)) }

//export result_wide
//go:noinline
func result_wide(words *uint32, n int) uint64 { return resultWide(unsafe.Slice(words, n)) }
