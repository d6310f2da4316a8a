/* Reads a process's rank, and the number of ranks, from the variables that job launchers set. */
#ifndef CUDAWHY_RANKS_H
#define CUDAWHY_RANKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct rank {
    int64_t number, count; /* `count` is 0 if the process has no rank */
    bool is_disputed;      /* another launcher's variables give different values */
};

/* Returns -1 unless the text is a decimal number of at most nine digits. */
static inline int64_t rank_parse_number(const char *text)
{
    enum { MAX_DIGITS = 9 };
    int64_t number = 0;
    size_t length = 0;
    for (; text && length < MAX_DIGITS && text[length] >= '0' && text[length] <= '9'; length++)
        number = number * 10 + (text[length] - '0');
    return length && !text[length] ? number : -1;
}

/* Uses the first launcher whose two variables are set. The list starts with the one that is usually
 * innermost, as torchrun is under srun. A Slurm batch script has SLURM_PROCID but no
 * SLURM_STEP_NUM_TASKS, so it has no rank. */
static inline struct rank rank_from(const char *(*variable)(const char *))
{
    static const char names[][2][24] = {
        {"RANK", "WORLD_SIZE"},
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
        {"PMI_RANK", "PMI_SIZE"},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    };
    struct rank first = {0};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        int64_t number = rank_parse_number(variable(names[i][0]));
        int64_t count = number < 0 ? -1 : rank_parse_number(variable(names[i][1]));
        if (count <= number)
            continue;
        if (first.count)
            first.is_disputed |= count != first.count || number != first.number;
        else
            first = (struct rank){number, count, false};
    }
    return first;
}

#endif
