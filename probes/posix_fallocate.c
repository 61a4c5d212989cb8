#include <fcntl.h>

int probe(int fd, off_t length)
{
    return posix_fallocate(fd, 0, length);
}
