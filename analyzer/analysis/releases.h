/* Which files must come from one release, and whether they do. */
#ifndef CUDAWHY_ANALYSIS_RELEASES_H
#define CUDAWHY_ANALYSIS_RELEASES_H

#include "trace/records.h"

/* True for cuDNN's sub-libraries, cuBLAS and cuBLASLt. cuDNN's dispatcher, libcudnn.so.N, works
 * with sub-libraries of other releases. */
bool must_match_its_family(const struct file *file);

/* "9.10.2": the version without its build number. NULL if it is not known. */
const char *release_of(const struct file *file);

/* Whether two of these files have the same major version and are known to be different releases. */
bool releases_differ(LIST(const struct file) files);

#endif
