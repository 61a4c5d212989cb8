#include <fcntl.h>

int probe(void)
{
    return O_DIRECT;
}
