/* Tells whether a text is about a GPU, even if it is no known message. */
#ifndef CUDAWHY_NVIDIA_GPU_WORDS_H
#define CUDAWHY_NVIDIA_GPU_WORDS_H

#include "base/list.h"

/* The words that show that a text is about a GPU, such as "cuda", "nccl" and "sm_86": in lower
 * case, and from a fixed vocabulary, so that they disclose nothing else. Each is found in itself.
 * The text may be NULL. */
LIST(const char) gpu_words_in(const char *text);

#endif
