#include "config.h"

#include <sys/stat.h>

/* The size of write that the current directory's filesystem prefers, or 0 if it does not say. */
int block_size(void)
{
#ifdef HAVE_STRUCT_STAT_ST_BLKSIZE
    struct stat status;
    if (stat(".", &status) == 0)
        return (int)status.st_blksize;
#endif
    return 0;
}
