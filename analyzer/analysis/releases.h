/* Which files must come from one release, and whether they do. */
#ifndef CUDAWHY_ANALYSIS_RELEASES_H
#define CUDAWHY_ANALYSIS_RELEASES_H

#include "trace/records.h"

/* cuDNN's sub-libraries, and cuBLAS with cuBLASLt. cuDNN's front works over other releases. */
bool must_match_its_family(const struct file *file);

/* "9.10.2": the version less any build number. NULL if it is not known. */
const char *release_of(const struct file *file);

/* Whether two of these files have one major and known, different releases. */
bool releases_differ(struct list files);

#endif
