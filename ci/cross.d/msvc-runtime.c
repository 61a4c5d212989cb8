/* The symbols that Microsoft's static start-up code defines and Wine's libraries do not. */
#define PLACED(name) __attribute__((used, section(name)))

int _fltused;
void *type_info_vtable __asm__("??_7type_info@@6B@");

/* Thread-local storage: the linker sorts these sections by name, around the program's own. */
PLACED(".tls") char data_start = 0;
PLACED(".tls$ZZZ") char data_end = 0;
PLACED(".CRT$XLA") void *const before_callbacks = 0;
PLACED(".CRT$XLZ") void *const after_callbacks = 0;
unsigned _tls_index;

const struct {
    const void *start, *end, *index, *callbacks;
    unsigned zero_fill, characteristics;
} _tls_used = {&data_start, &data_end, &_tls_index, &before_callbacks + 1, 0, 0};
