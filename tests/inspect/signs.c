static APART void add_one(uint32_t *to, const uint32_t *from, size_t n) {
    for (size_t i = 0; i < n; i++) to[i] = from[i] + 1;
}

static APART uint64_t chain(const uint32_t *x, size_t n) {
    uint64_t hash = 1;
    for (size_t i = 0; i < n; i++) hash = (hash ^ x[i]) * 1099511628211u;
    return hash;
}

KERNEL(packed) {
    add_one(y, x, n);
    return y[n - 1];
}

/* The same function as above, but these arrays overlap, so its vector loop is bypassed. */
KERNEL(bypassed) {
    add_one(y + 1, y, n - 1);
    return y[n - 1];
}

/* The conversion zeroes its register with a packed instruction. */
KERNEL(scalar_sse) {
    double value = 0;
    for (size_t i = 0; i < n; i++) value = value * 0.5 + (int32_t)x[i];
    return value;
}

/* Signs are cleared and flipped by packed logic. */
KERNEL(scalar_signs) {
    double value = 0;
    for (size_t i = 0; i < n; i++) value = -__builtin_fabs(value * 0.5 - 3);
    return -value;
}

/* LLVM converts with a packed subtraction. */
KERNEL(scalar_conversion) {
    double value = 0;
    uint64_t bits = 1;
    for (size_t i = 0; i < n; i++) value = value * 0.5 + (bits = bits * 6364136223846793005u + x[i]);
    return value / 1e6;
}

KERNEL(zeroing) {
    uint64_t hash = 1;
    for (size_t i = 0; i < n; i++) {
        __asm__ volatile("pxor %%xmm0, %%xmm0; xorps %%xmm1, %%xmm1; pcmpeqd %%xmm2, %%xmm2;"
                         "psubd %%xmm3, %%xmm3" ::: "xmm0", "xmm1", "xmm2", "xmm3");
        hash = hash * 31 + x[i];
    }
    return hash;
}

KERNEL(prologue) {
    for (size_t i = 0; i < n / 8; i++) y[i] = x[i] + 1;
    uint64_t hash = 1;
    for (size_t i = 0; i < n; i++) hash = (hash ^ y[i]) * 1099511628211u;
    return hash;
}

KERNEL(tail_call) { return chain(x, n); }

/* Its reset is vectorised, and takes far longer than it does. */
KERNEL(after_reset) { return chain(x, n / 4); }

void heavy_reset(const uint32_t *x, uint32_t *y, size_t n) {
    for (int pass = 0; pass < 10; pass++) add_one(y, x + pass, n - pass);
}

KERNEL(copies) {
    memcpy(y, x, n * sizeof *x);
    return y[n - 1];
}

KERNEL(fills) {
    memset(y, x[0], n * sizeof *x);
    return y[n - 1];
}

KERNEL(checked) {
    uint64_t at = 0;
    for (size_t i = 0; i < n; i++) {
        if (at >= n) abort();
        at = x[at] + i % 8;
    }
    return at;
}

static APART uint64_t step(uint64_t hash, uint64_t value) {
    return (hash * hash + value) / (value + 1) + hash * 3;
}

KERNEL(calling) {
    uint64_t hash = 1;
    for (size_t i = 0; i < n; i++) hash = step(hash, x[i]);
    return hash;
}

KERNEL(spilling) {
    volatile uint64_t hash = 1;
    for (size_t i = 0; i < n; i++) hash = hash * 31 + x[i];
    return hash;
}
