#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#pragma comment(lib, "kernel32")

BOOL probe(HANDLE file)
{
    return FlushFileBuffers(file);
}
