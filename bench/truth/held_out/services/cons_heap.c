/* The heap of a small Lisp. The old build marks and sweeps, and the new one copies. */
#include "../../kernel.h"

enum { CELLS = 1 << 17, VARIABLES = 256, LIST_LENGTH = 32, CALLS_PER_COLLECTION = 3500 };

typedef struct Cell {
    struct Cell *next;
    uint32_t value;
    uint32_t visited;
} Cell;

static Cell *variables[VARIABLES];

#if NEW
static Cell spaces[2][CELLS];
static size_t space, used;

static Cell *allocate(void) { return &spaces[space][used++]; }

/* Lists share no cells, so the copy needs no forwarding pointers. */
static void collect(void) {
    space ^= 1;
    used = 0;
    for (size_t i = 0; i < VARIABLES; i++)
        for (Cell **link = &variables[i]; *link; link = &(*link)->next) {
            Cell *copy = allocate();
            *copy = **link;
            *link = copy;
        }
}
#else
static Cell cells[CELLS];
static Cell *free_cells;

static Cell *allocate(void) {
    Cell *cell = free_cells;
    free_cells = cell->next;
    return cell;
}

static void collect(void) {
    for (size_t i = 0; i < VARIABLES; i++)
        for (Cell *cell = variables[i]; cell; cell = cell->next) cell->visited = 1;
    free_cells = NULL;
    for (size_t i = CELLS; i-- > 0;) {
        if (!cells[i].visited) {
            cells[i].next = free_cells;
            free_cells = &cells[i];
        }
        cells[i].visited = 0;
    }
}
#endif

/* Binds a new list to a variable, whose earlier list becomes garbage. */
uint64_t cons_heap(const uint32_t *values, size_t n) {
    static uint64_t calls;
    if (calls++ % CALLS_PER_COLLECTION == 0) collect();
    Cell *list = NULL;
    for (size_t i = 0; i < n && i < LIST_LENGTH; i++) {
        Cell *cell = allocate();
        *cell = (Cell){.next = list, .value = values[i]};
        list = cell;
    }
    variables[mix(calls) % VARIABLES] = list;
    uint64_t sum = 0;
    for (const Cell *cell = list; cell; cell = cell->next) sum += cell->value;
    return sum;
}
