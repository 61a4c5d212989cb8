#include <unistd.h>

ssize_t probe(int fd, const void *buffer, off_t offset)
{
    return pwrite(fd, buffer, 1, offset);
}
