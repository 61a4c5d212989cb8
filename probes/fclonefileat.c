#include <sys/clonefile.h>

int probe(int from, int directory, const char *name)
{
    return fclonefileat(from, directory, name, 0);
}
