#include <fcntl.h>

int probe(void)
{
    return POSIX_FADV_DONTNEED;
}
