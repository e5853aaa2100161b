// The conditional store is not moved out of the loop.
void src(int n, const int *restrict a, long *restrict sum) {
    for (int i = 0; i < n; i++)
        if (a[i] > 0)
            *sum += a[i];
}

void tgt(int n, const int *restrict a, long *restrict sum) {
    long total = *sum;
    for (int i = 0; i < n; i++)
        total += a[i] > 0 ? a[i] : 0;
    *sum = total;
}
