/* The codegen suite's kernels. data/codegen.toml gives each one's arguments and what it probes.
 *
 * Every size is an argument, so that nothing folds to a constant. Written arrays are `restrict`,
 * which tells a C compiler what a Rust compiler knows from a mutable slice. */
#ifndef YARDSTICK_KERNELS_H
#define YARDSTICK_KERNELS_H

#include <stddef.h>
#include <stdint.h>

#define NOINLINE __attribute__((noinline))

/* Records cross the boundary as flat arrays of `len` scalars. */
#define RECORD_COUNT(records, flat, len) ((len) / (sizeof *(records) / sizeof *(flat)))

#define NO_CHILD UINT32_MAX

struct node {
    uint32_t left, right, value;
};

/* array_loops.c */
void f32_saxpy(float a, const float *x, const float *y, float *restrict out, size_t n);
double f64_dot(const double *x, const double *y, size_t n);
float f32_norm(const float *x, size_t n);
int32_t i32_madd(const int32_t *x, const int32_t *y, size_t n);
uint32_t u8_count(const uint8_t *bytes, size_t n, uint8_t threshold);
uint64_t u64_fnv1a(const uint8_t *bytes, size_t n);
int64_t i32_filter_sum(const int32_t *x, size_t n, int32_t threshold);
void i64_prefix_sum(const int64_t *x, int64_t *restrict out, size_t n);
void f32_matmul(const float *a, const float *b, float *restrict out, size_t side);
void stream_triad(double a, const double *x, const double *y, double *restrict out, size_t n);
void f32_stencil(const float *x, float *restrict out, size_t n);
void u8_to_f32(float scale, const uint8_t *bytes, float *restrict out, size_t n);
uint64_t u8_sum(const uint8_t *bytes, size_t n);
void bulk_copy(const uint8_t *bytes, uint8_t *restrict out, size_t n);
void bulk_fill(uint8_t value, uint8_t *restrict out, size_t n);
void copy_short(const uint8_t *lengths, size_t n, const uint8_t *source, size_t source_len,
                uint8_t *restrict out, size_t out_len);
uint64_t limb_add(const uint64_t *x, const uint64_t *y, uint64_t *restrict out, size_t n);
void hash_mix(const uint64_t *keys, uint64_t *restrict out, size_t n);

/* general.c */
uint64_t call_indirect(const uint8_t *ops, size_t n);
uint64_t call_direct(const uint32_t *words, size_t n);
double rec_particle(const float *flat, size_t len);
void rec_update(int32_t *flat, size_t len, int32_t percent);
uint64_t rec_return(const uint32_t *words, size_t n);
uint64_t list_walk(const uint32_t *next, size_t n);
uint64_t branch_dispatch(const uint8_t *ops, size_t n);
uint64_t op_dispatch(const uint8_t *ops, size_t n);
void sort_blocks(int32_t *x, size_t n, size_t block);
uint64_t recurse_fib(uint32_t n);
uint64_t tree_sum(const uint32_t *flat, size_t len);
uint64_t str_search(const uint8_t *text, size_t n, const uint8_t *needle, size_t needle_len);
uint64_t binsearch(const uint32_t *sorted, size_t n, const uint32_t *keys, size_t key_count);
int64_t parse_ints(const uint8_t *text, size_t n);

/* idioms.c */
uint64_t result_chain(const uint32_t *words, size_t n);
uint64_t result_wide(const uint32_t *words, size_t n);
uint64_t tag_dispatch(const uint32_t *words, size_t word_count, const uint8_t *picks, size_t n);
void vec_saxpy(float a, const float *x, const float *y, float *restrict out, size_t n);

/* inputs.c */
void make_limbs(uint64_t *limbs, size_t len, uint64_t (*next)(void));
void make_tree(uint32_t *flat, size_t len, uint64_t (*next)(void));
void make_sorted(uint32_t *sorted, size_t len, uint64_t (*next)(void));
void make_decimals(uint8_t *text, size_t len, uint64_t (*next)(void));

#endif
