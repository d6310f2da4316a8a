/* Chooses and creates the folder that this process records in. */
#ifndef CUDAWHY_SHIM_FOLDER_H
#define CUDAWHY_SHIM_FOLDER_H

#include "bare.h"

/* Writes the folder's absolute path into an empty buffer. False if there is none to write in. */
bool folder_prepare(struct buffer *path);

#endif
