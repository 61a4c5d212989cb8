#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#pragma comment(lib, "kernel32")

DWORD probe(void)
{
    return FILE_FLAG_WRITE_THROUGH;
}
