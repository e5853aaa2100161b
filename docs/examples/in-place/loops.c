/* Existing code, which stays as it is. */
enum { LEN = 8000 };
static float a[LEN], b[LEN];

static void init(void) {
    for (int i = 0; i < LEN; i++)
        a[i] = 1, b[i] = (float)(i % 16);
}

static void accumulate(void) {
    for (int i = 0; i < LEN; i++)
        a[i] += b[i];
}
