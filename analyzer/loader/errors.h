/* Reads the texts that dlerror gives. */
#ifndef CUDAWHY_LOADER_ERRORS_H
#define CUDAWHY_LOADER_ERRORS_H

/* The status with which the loader ends a process. */
enum { STATUS_OF_FAILED_LOADER = 127 };

/* The name or path that the text starts with, in any language; NULL if there is none. */
const char *load_error_subject(const char *error);
/* The rest of it. */
const char *load_error_reason(const char *error);

/* All files were found, and one lacks a symbol or a whole version. glibc translates none of these.
 */
struct link_error {
    const char *dependent; /* a path; NULL if the text is of another kind */
    const char *symbol, *version;
    const char *library; /* a path, if the text names the one that lacks it */
};

struct link_error parse_link_error(const char *error);

#endif
