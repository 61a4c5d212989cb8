#include <fcntl.h>

int probe(void)
{
    return sizeof(char[O_DSYNC != O_SYNC ? 1 : -1]);
}
