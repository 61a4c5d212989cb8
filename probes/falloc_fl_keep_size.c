#include <fcntl.h>
#if defined __linux__ && !defined FALLOC_FL_KEEP_SIZE
#include <linux/falloc.h>
#endif

int probe(void)
{
    return FALLOC_FL_KEEP_SIZE;
}
