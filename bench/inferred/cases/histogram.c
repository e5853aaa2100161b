// Unrolling would let the loads run ahead of the stores.
void src(unsigned counts[256], const unsigned char *data, unsigned long len) {
    for (unsigned long i = 0; i < len; i++)
        counts[data[i]]++;
}

void tgt(unsigned counts[256], const unsigned char *data, unsigned long len) {
    unsigned long i = 0;
    for (; i + 2 <= len; i += 2) {
        unsigned char first = data[i], second = data[i + 1];
        counts[first]++;
        counts[second]++;
    }
    if (i < len)
        counts[data[i]]++;
}
