#include <sys/types.h>
#include <sys/uio.h>

ssize_t probe(int fd, const struct iovec *buffers, off_t offset)
{
    return pwritev(fd, buffers, 1, offset);
}
