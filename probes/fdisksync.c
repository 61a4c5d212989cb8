#include <unistd.h>

int probe(void)
{
    return FDISKSYNC;
}
