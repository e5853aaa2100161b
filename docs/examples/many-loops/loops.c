#define LEN 8000

float a[LEN], b[LEN];

void init(void) {
    for (int i = 0; i < LEN; i++) {
        a[i] = i % 7;
        b[i] = i % 5;
    }
}

double checksum(void) {
    double sum = 0;
    for (int i = 0; i < LEN; i++)
        sum += a[i] * (i % 3 + 1);
    return sum;
}

void s100(void) {
    for (int i = 0; i < LEN; i++)
        a[i] += b[i];
}

void s101(void) {
    for (int i = 2; i < LEN; i += 2)
        a[i] = a[i - 1] * b[i];
}

void s102(void) {
    for (int i = 0; i < LEN; i++)
        if (b[i] > 2)
            a[i] -= b[i];
}
