/* Reads the events for what must be asked of the machine, and then asks it. */
#ifndef CUDAWHY_COLLECT_DISK_SCAN_H
#define CUDAWHY_COLLECT_DISK_SCAN_H

#include <stdio.h>

#include "collect/process_summary.h"

/* A zeroed struct is ready. */
struct disk_scan {
    struct inventory inventory;
    struct table looked_at; /* so that a thousand like processes cost one look */
    enum depth depth;       /* the most that any process calls for */
    struct list summary;    /* of each process that calls for any, less repeats */
    struct list bystanders; /* a start for each LD_LIBRARY_PATH, which a child may have lost */
    struct list pythons, unstarted_programs;
    struct list code_holders; /* files whose GPU code may matter */
    const struct file *checked_file;
    bool loader_may_have_given_up;
};

/* `python` may be NULL. */
void disk_scan_add_process(struct disk_scan *disk_scan, const struct process_summary *summary,
                           const struct python *python);

/* A program whose own libraries are missing dies before the shim can say anything. */
void disk_scan_add_unstarted_program(struct disk_scan *disk_scan, const char *program,
                                     struct list environment, const char *cwd);

/* The same for the file of a check, which may be a library. */
void disk_scan_add_checked_file(struct disk_scan *disk_scan, const struct check *check,
                                bool must_have_all_symbols);

/* Searches the disk, ends the guard on mounts, and writes the facts. */
void disk_scan_write(struct disk_scan *disk_scan, FILE *out);

#endif
