/* Demangles C++ symbol names. */
#ifndef CUDAWHY_BASE_DEMANGLE_H
#define CUDAWHY_BASE_DEMANGLE_H

/* Leaves out parameters and template arguments. A name that is not mangled is returned as it is. */
const char *demangled(const char *symbol);

#endif
