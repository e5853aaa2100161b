// A call from C into Go switches stacks and enters the scheduler, which says nothing about Go's
// code generation. The harness calls NAME_repeat once for a whole sample, and so pays for that once.

package main

import "C"

//export f32_saxpy_repeat
func f32_saxpy_repeat(calls uint64, a float32, x, y, out *float32, n int) {
	for range calls {
		f32_saxpy(a, x, y, out, n)
	}
}

//export f64_dot_repeat
func f64_dot_repeat(calls uint64, x, y *float64, n int) (last float64) {
	for range calls {
		last = f64_dot(x, y, n)
	}
	return
}

//export f32_norm_repeat
func f32_norm_repeat(calls uint64, x *float32, n int) (last float32) {
	for range calls {
		last = f32_norm(x, n)
	}
	return
}

//export i32_madd_repeat
func i32_madd_repeat(calls uint64, x, y *int32, n int) (last int32) {
	for range calls {
		last = i32_madd(x, y, n)
	}
	return
}

//export u8_count_repeat
func u8_count_repeat(calls uint64, bytes *byte, n int, threshold byte) (last uint32) {
	for range calls {
		last = u8_count(bytes, n, threshold)
	}
	return
}

//export u64_fnv1a_repeat
func u64_fnv1a_repeat(calls uint64, bytes *byte, n int) (last uint64) {
	for range calls {
		last = u64_fnv1a(bytes, n)
	}
	return
}

//export i32_filter_sum_repeat
func i32_filter_sum_repeat(calls uint64, x *int32, n int, threshold int32) (last int64) {
	for range calls {
		last = i32_filter_sum(x, n, threshold)
	}
	return
}

//export i64_prefix_sum_repeat
func i64_prefix_sum_repeat(calls uint64, x, out *int64, n int) {
	for range calls {
		i64_prefix_sum(x, out, n)
	}
}

//export f32_matmul_repeat
func f32_matmul_repeat(calls uint64, a, b, out *float32, side int) {
	for range calls {
		f32_matmul(a, b, out, side)
	}
}

//export stream_triad_repeat
func stream_triad_repeat(calls uint64, a float64, x, y, out *float64, n int) {
	for range calls {
		stream_triad(a, x, y, out, n)
	}
}

//export f32_stencil_repeat
func f32_stencil_repeat(calls uint64, x, out *float32, n int) {
	for range calls {
		f32_stencil(x, out, n)
	}
}

//export u8_to_f32_repeat
func u8_to_f32_repeat(calls uint64, scale float32, bytes *byte, out *float32, n int) {
	for range calls {
		u8_to_f32(scale, bytes, out, n)
	}
}

//export u8_sum_repeat
func u8_sum_repeat(calls uint64, bytes *byte, n int) (last uint64) {
	for range calls {
		last = u8_sum(bytes, n)
	}
	return
}

//export bulk_copy_repeat
func bulk_copy_repeat(calls uint64, bytes, out *byte, n int) {
	for range calls {
		bulk_copy(bytes, out, n)
	}
}

//export bulk_fill_repeat
func bulk_fill_repeat(calls uint64, value byte, out *byte, n int) {
	for range calls {
		bulk_fill(value, out, n)
	}
}

//export copy_short_repeat
func copy_short_repeat(calls uint64, lengths *byte, n int, source *byte, sourceLen int, out *byte, outLen int) {
	for range calls {
		copy_short(lengths, n, source, sourceLen, out, outLen)
	}
}

//export limb_add_repeat
func limb_add_repeat(calls uint64, x, y, out *uint64, n int) (last uint64) {
	for range calls {
		last = limb_add(x, y, out, n)
	}
	return
}

//export hash_mix_repeat
func hash_mix_repeat(calls uint64, keys, out *uint64, n int) {
	for range calls {
		hash_mix(keys, out, n)
	}
}

//export call_indirect_repeat
func call_indirect_repeat(calls uint64, ops *byte, n int) (last uint64) {
	for range calls {
		last = call_indirect(ops, n)
	}
	return
}

//export call_direct_repeat
func call_direct_repeat(calls uint64, words *uint32, n int) (last uint64) {
	for range calls {
		last = call_direct(words, n)
	}
	return
}

//export rec_particle_repeat
func rec_particle_repeat(calls uint64, flat *float32, n int) (last float64) {
	for range calls {
		last = rec_particle(flat, n)
	}
	return
}

//export rec_update_repeat
func rec_update_repeat(calls uint64, flat *int32, n int, percent int32) {
	for range calls {
		rec_update(flat, n, percent)
	}
}

//export rec_return_repeat
func rec_return_repeat(calls uint64, words *uint32, n int) (last uint64) {
	for range calls {
		last = rec_return(words, n)
	}
	return
}

//export list_walk_repeat
func list_walk_repeat(calls uint64, next *uint32, n int) (last uint64) {
	for range calls {
		last = list_walk(next, n)
	}
	return
}

//export branch_dispatch_repeat
func branch_dispatch_repeat(calls uint64, ops *byte, n int) (last uint64) {
	for range calls {
		last = branch_dispatch(ops, n)
	}
	return
}

//export op_dispatch_repeat
func op_dispatch_repeat(calls uint64, ops *byte, n int) (last uint64) {
	for range calls {
		last = op_dispatch(ops, n)
	}
	return
}

//export sort_blocks_repeat
func sort_blocks_repeat(calls uint64, x *int32, n, block int) {
	for range calls {
		sort_blocks(x, n, block)
	}
}

//export recurse_fib_repeat
func recurse_fib_repeat(calls uint64, n uint32) (last uint64) {
	for range calls {
		last = recurse_fib(n)
	}
	return
}

//export tree_sum_repeat
func tree_sum_repeat(calls uint64, flat *uint32, n int) (last uint64) {
	for range calls {
		last = tree_sum(flat, n)
	}
	return
}

//export str_search_repeat
func str_search_repeat(calls uint64, text *byte, n int, needle *byte, needleLen int) (last uint64) {
	for range calls {
		last = str_search(text, n, needle, needleLen)
	}
	return
}

//export binsearch_repeat
func binsearch_repeat(calls uint64, sorted *uint32, n int, keys *uint32, keyCount int) (last uint64) {
	for range calls {
		last = binsearch(sorted, n, keys, keyCount)
	}
	return
}

//export parse_ints_repeat
func parse_ints_repeat(calls uint64, text *byte, n int) (last int64) {
	for range calls {
		last = parse_ints(text, n)
	}
	return
}

//export result_chain_repeat
func result_chain_repeat(calls uint64, words *uint32, n int) (last uint64) {
	for range calls {
		last = result_chain(words, n)
	}
	return
}

//export result_wide_repeat
func result_wide_repeat(calls uint64, words *uint32, n int) (last uint64) {
	for range calls {
		last = result_wide(words, n)
	}
	return
}
