/* Classifies a frame's code as the user's, a package's and so on, from its file name alone. */
#ifndef CUDAWHY_SHIM_PYTHON_ORIGINS_H
#define CUDAWHY_SHIM_PYTHON_ORIGINS_H

/* The order matters: from ORIGIN_PACKAGE on, the code is in a file outside the standard library, or
 * was typed by the user. */
enum python_origin {
    ORIGIN_IMPORTLIB,
    ORIGIN_STDLIB,    /* the rest of the standard library */
    ORIGIN_GENERATED, /* has no source file */
    ORIGIN_STRING,    /* from -c or exec(), which packages also use */
    ORIGIN_PACKAGE,
    ORIGIN_CONSOLE_SCRIPT,
    ORIGIN_USER,
};

enum python_origin python_origin_of(const char *path, unsigned minor_version);

#endif
