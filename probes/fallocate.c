#include <fcntl.h>

int probe(int fd, off_t length)
{
    return fallocate(fd, 0, 0, length);
}
