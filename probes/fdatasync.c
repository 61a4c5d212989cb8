#include <unistd.h>

int probe(int fd)
{
    return fdatasync(fd);
}
