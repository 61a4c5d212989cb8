#include <fcntl.h>

/* The offsets are off64_t on glibc and off_t on musl, so neither type is named. */
int probe(int fd)
{
    return sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}
