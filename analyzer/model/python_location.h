/* The line of Python code that caused a load or a call. A location is an EVENT_PLACE event. */
#ifndef CUDAWHY_MODEL_PYTHON_LOCATION_H
#define CUDAWHY_MODEL_PYTHON_LOCATION_H

#include "model/model.h"

/* The location of the load or call at this time, or of the load that mapped a library at this time.
 * NULL if unknown. */
const struct event *python_location_at(const struct process *process, struct event_time when);
/* "train.py:3, in `import torch` (torch/__init__.py:442)" */
const char *describe_python_location(const struct event *location);
/* The module that the user's line imports; NULL if it is no import, or the module is unknown. */
const char *module_imported_at(const struct event *location);

#endif
