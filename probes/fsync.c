#include <unistd.h>

int probe(int fd)
{
    return fsync(fd);
}
