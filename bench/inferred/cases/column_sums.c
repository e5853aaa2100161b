// The loops are not interchanged.
void src(int sums[restrict 64], const int m[restrict 64][64]) {
    for (int j = 0; j < 64; j++) {
        sums[j] = 0;
        for (int i = 0; i < 64; i++)
            sums[j] += m[i][j];
    }
}

void tgt(int sums[restrict 64], const int m[restrict 64][64]) {
    for (int j = 0; j < 64; j++)
        sums[j] = 0;
    for (int i = 0; i < 64; i++)
        for (int j = 0; j < 64; j++)
            sums[j] += m[i][j];
}
