/* Recognises compilers, linkers and build tools, and their error lines. */
#ifndef CUDAWHY_OUTPUT_TOOL_ERRORS_H
#define CUDAWHY_OUTPUT_TOOL_ERRORS_H

#include <stdbool.h>

/* The program is a name or a path, and may be NULL. */
bool is_build_tool(const char *program);
bool is_tool_error(const char *line);

#endif
