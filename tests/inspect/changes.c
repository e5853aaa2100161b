/* Each kernel differs, under -DNEW=1, only in the thing that its name says. */

#if NEW
KERNEL(shifter) { return x[0] * x[1] / (x[2] + n); }
static const char unrelated[] = "this moves the constants, as the kernel above moves the code";
#else
KERNEL(shifter) { return 0 * n; }
static const char unrelated[] = "short";
#endif
KERNEL(string) { return unrelated[x[0] % 4] * (n == 0); }

/* All answer 0 here, so that the builds agree. */
#define UNSEEN(value) (n ? 0 : (uint64_t)(value))

KERNEL(immediate) { return UNSEEN(x[0] * (77 + NEW)); }
KERNEL(constant) { return UNSEEN(x[0] * (1.25 + NEW)); }

static APART uint64_t inner(uint64_t value) { return value * (77 + NEW); }
static APART uint64_t outer(uint64_t value) { return inner(value) + 1; }
KERNEL(callee) { return UNSEEN(outer(x[0])); }

static const uint32_t numbers[64] = {1, 2, 3, [63] = NEW};
KERNEL(table) { return UNSEEN(numbers[x[0] % 64]); }

static APART uint64_t twice(uint64_t value) { return value * 2; }
static APART uint64_t thrice(uint64_t value) { return value * 3; }
static uint64_t (*const functions[2])(uint64_t) = {[NEW] = twice, [!NEW] = thrice};
KERNEL(function_table) { return UNSEEN(functions[x[0] % 2](x[1])); }

#define SWITCH(first, second)                      \
    switch (x[0]) {                                \
    case 0: return UNSEEN(x[1] + x[9]);            \
    case 1: case first: return UNSEEN(x[2] * x[9]);  \
    case 2: case second: return UNSEEN(x[3] ^ x[9]); \
    case 3: return UNSEEN(x[4] / x[9]);            \
    case 4: return UNSEEN(x[5] << x[9]);           \
    case 8: return UNSEEN(x[6] - x[9]);            \
    default: return 0;                             \
    }
KERNEL(jump_table) { SWITCH(6 + NEW, 7 - NEW) }

#if NEW
#define PARSE strtoul
#else
#define PARSE strtol
#endif
KERNEL(import) { return UNSEEN(PARSE((const char *)x, 0, 10)); }

static volatile uint64_t initial = 5 + NEW;
KERNEL(variable) { return UNSEEN(initial); }

static uint64_t (*volatile chosen)(uint64_t);
void choose(void) { chosen = NEW ? twice : thrice; }
KERNEL(set_up) { return UNSEEN(chosen(x[0])); }

KERNEL(same_switch) { SWITCH(5, 6) }
KERNEL(same_constant) { return x[0] * 7.5; }
KERNEL(same_callee) { return twice(x[0]) + strlen((const char *)(y + n - 1)); }
