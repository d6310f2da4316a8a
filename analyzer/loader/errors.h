/* Parses the messages of dlerror. */
#ifndef CUDAWHY_LOADER_ERRORS_H
#define CUDAWHY_LOADER_ERRORS_H

/* The exit status of a process that the loader could not start or link. */
enum { STATUS_OF_FAILED_LOADER = 127 };

/* The name or path before the first colon, which is there in every locale; NULL if there is none.
 */
const char *load_error_subject(const char *error);
/* The text after that colon. */
const char *load_error_reason(const char *error);

/* An error about a missing symbol or symbol version. glibc does not translate these messages. */
struct link_error {
    const char *dependent; /* the importing file's path; NULL for any other kind of error */
    const char *symbol, *version;
    const char *library; /* the path of the library that lacks it, if the message says */
};

struct link_error parse_link_error(const char *error);

#endif
