#include <sys/mman.h>

int probe(void *start, size_t length)
{
    return msync(start, length, MS_SYNC);
}
