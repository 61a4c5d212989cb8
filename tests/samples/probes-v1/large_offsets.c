#include <sys/types.h>

char large_offsets[sizeof(off_t) >= 8 ? 1 : -1];
