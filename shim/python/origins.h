/* Tells whose code a frame runs, from its file name alone. */
#ifndef CUDAWHY_SHIM_PYTHON_ORIGINS_H
#define CUDAWHY_SHIM_PYTHON_ORIGINS_H

enum python_origin {
    ORIGIN_IMPORTLIB,
    ORIGIN_STANDARD,  /* the rest of the standard library */
    ORIGIN_GENERATED, /* no file that anyone could open */
    ORIGIN_STRING,    /* -c or exec, which a package may have used to make code */
    ORIGIN_PACKAGE,
    ORIGIN_CONSOLE_SCRIPT,
    ORIGIN_USER,
};

enum python_origin python_origin_of(const char *path, unsigned minor_version);

#endif
