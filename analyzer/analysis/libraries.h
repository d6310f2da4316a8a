/* What can be said of a library file, and of the other parts of the same library. */
#ifndef CUDAWHY_ANALYSIS_LIBRARIES_H
#define CUDAWHY_ANALYSIS_LIBRARIES_H

#include "analysis/facts.h"

/* Whether it could be used at run time: it is undamaged, and not a stub or cuda-compat's driver. */
bool is_usable_copy(const struct file *file);

/* Whether it loads libraries on behalf of other code, as Python and its ctypes do. */
bool is_dlopen_proxy(const struct file *file);

/* Whether its file name and its soname give different versions, as libssl.so.1.1 and .so.3 do. */
bool has_another_soname(const struct file *file);
/* The same, if the file name has the form of a soname, so that the loader finds it by that name. */
bool has_wrong_soname(const struct file *file);

/* The objects that are this file, or other parts of the same library and major version. */
LIST(const struct object) loaded_parts_of(const struct facts *facts, const struct file *file);

/* One file for each family and major version whose parts must come from one release, among those
 * that the process loaded or tried to. */
LIST(const struct file) multi_part_libraries(const struct facts *facts);

#endif
