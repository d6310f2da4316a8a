/* SHA-256 digests, as 64 hexadecimal digits in lower case. */
#ifndef CUDAWHY_PACKAGES_SHA256_H
#define CUDAWHY_PACKAGES_SHA256_H

/* From hexadecimal, or from a wheel's URL-safe base64. NULL if the text is neither. */
const char *sha256_from_text(const char *text);

/* NULL unless the path names a regular file that can be read. */
const char *sha256_of_file(const char *path);

#endif
