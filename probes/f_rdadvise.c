#include <fcntl.h>

int probe(void)
{
    return F_RDADVISE;
}
