#include "base/edit_distance.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

#include "base/arena.h"

size_t edit_distance(const char *a, const char *b, enum swap_cost swap_cost)
{
    size_t rows = strlen(a) + 1;
    size_t columns = strlen(b) + 1;
    /* Cell (i, j) is the distance between the first i letters of `a` and the first j of `b`. Only
     * the last three rows are kept. */
    size_t *cells = arena_allocate(3 * columns * sizeof *cells);
    size_t *row = cells;
    for (size_t j = 0; j < columns; j++)
        row[j] = j;
    for (size_t i = 1; i < rows; i++) {
        const size_t *above = row;
        const size_t *two_above = cells + (i + 1) % 3 * columns;
        row = cells + i % 3 * columns;
        row[0] = i;
        for (size_t j = 1; j < columns; j++) {
            bool differs = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            bool is_swap = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
            row[j] = MIN(above[j - 1] + differs, MIN(above[j], row[j - 1]) + 1);
            if (is_swap && swap_cost == SWAP_IS_ONE_EDIT)
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return row[columns - 1];
}
