#include <unistd.h>

ssize_t probe(int fd, void *buffer, off_t offset)
{
    return pread(fd, buffer, 1, offset);
}
