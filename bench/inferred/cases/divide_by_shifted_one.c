// A signed division by a power of two needs no divide instruction.
int src(int x, int shift) { return x / (1 << shift); }

int tgt(int x, int shift) { return (x + ((x >> 31) & ((1 << shift) - 1))) >> shift; }
