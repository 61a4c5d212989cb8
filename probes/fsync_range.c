#include <unistd.h>

int probe(int fd, int how, off_t start, off_t length)
{
    return fsync_range(fd, how, start, length);
}
