// The remainder of a value that is at most the divisor is a comparison.
unsigned src(unsigned i, unsigned size) {
    if (i >= size)
        __builtin_unreachable();
    return (i + 1) % size;
}

unsigned tgt(unsigned i, unsigned size) { return i + 1 == size ? 0 : i + 1; }
