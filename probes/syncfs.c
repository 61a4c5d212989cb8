#include <unistd.h>

int probe(int fd)
{
    return syncfs(fd);
}
