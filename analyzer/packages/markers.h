/* Environment markers, as in: sys_platform == "linux" and extra == "cublas" */
#ifndef CUDAWHY_PACKAGES_MARKERS_H
#define CUDAWHY_PACKAGES_MARKERS_H

#include <stdbool.h>

struct marker_setting {
    const char *python; /* as "3.11"; NULL if it is not known */
    const char *extra;  /* "" for none; NULL for whichever the marker asks for */
};

/* For Linux on this CPU. What cannot be evaluated holds, and so does NULL. */
bool marker_holds(const char *marker, struct marker_setting setting);

#endif
