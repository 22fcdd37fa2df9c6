/* A library with planted bugs. The other files in this folder are ways into it. */
#include <stddef.h>

/* Carries out the command in an archive. Returns its result, or -1 if the archive is not valid. */
int archive_read(const unsigned char *data, size_t size);
