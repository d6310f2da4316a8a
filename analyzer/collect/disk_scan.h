/* Reads the events for what must be asked of the machine, and then asks it. */
#ifndef CUDAWHY_COLLECT_DISK_SCAN_H
#define CUDAWHY_COLLECT_DISK_SCAN_H

#include <stdio.h>

#include "collect/process_summary.h"

/* A zeroed struct is ready. */
struct survey {
    struct inventory inventory;
    struct table looked_at; /* so that a thousand like processes cost one look */
    enum depth depth;       /* the most that any process calls for */
    struct list clues;      /* of each process that calls for any, less repeats */
    struct list bystanders; /* a start for each LD_LIBRARY_PATH, which a child may have lost */
    struct list pythons, unstarted_programs;
    struct list code_holders; /* files whose GPU code may matter */
    const struct file *checked_file;
    bool loader_may_have_given_up;
};

/* `python` may be NULL. */
void survey_add_process(struct survey *survey, const struct clues *clues,
                        const struct python *python);

/* A program whose own libraries are missing dies before the shim can say anything. */
void survey_add_unstarted_program(struct survey *survey, const char *program,
                                  struct list environment, const char *cwd);

/* The same for the file of a check, which may be a library. */
void survey_add_checked_file(struct survey *survey, const struct check *check,
                             bool must_have_all_symbols);

/* Searches the disk, ends the guard on mounts, and writes the facts. */
void survey_write(struct survey *survey, FILE *out);

#endif
