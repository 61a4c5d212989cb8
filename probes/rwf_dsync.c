#include <sys/types.h>
#include <sys/uio.h>

int probe(void)
{
    return RWF_DSYNC;
}
