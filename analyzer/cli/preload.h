/* Puts the shim into the environment that the program will get. */
#ifndef CUDAWHY_CLI_PRELOAD_H
#define CUDAWHY_CLI_PRELOAD_H

/* Sets LD_PRELOAD and CUDAWHY_DIR. Returns NULL, or why it changed nothing. */
const char *preload_shim(const char *events_folder);

#endif
