#include <unistd.h>

ssize_t probe(int from, int to, size_t length)
{
    return copy_file_range(from, 0, to, 0, length, 0);
}
