/* What the prober's programs use. It includes nothing, since that would declare names. */
#ifdef __GNUC__
#define SYNCPROBE_OFFSET(type, member) __builtin_offsetof(type, member)
#else
#define SYNCPROBE_OFFSET(type, member) (unsigned long long)&((type *)0)->member
#endif
#ifdef __GNUC__
#define SYNCPROBE_VA_LIST __builtin_va_list
#else
#define SYNCPROBE_VA_LIST va_list
#endif
#ifdef __has_builtin
#define SYNCPROBE_IS_BUILTIN(name) __has_builtin(name)
#else
#define SYNCPROBE_IS_BUILTIN(name) 0
#endif
#ifdef __has_include
#define SYNCPROBE_HAS_HEADER(name) __has_include(name)
#else
#define SYNCPROBE_HAS_HEADER(name) 1
#endif

/* No optimiser may drop a store to one of these, or guess what a load gives. */
static void (*volatile syncprobe_function)(void);
static const volatile void *volatile syncprobe_address;
static volatile int syncprobe_int;
static volatile double syncprobe_double;

/* Unlike a call, an address needs a declaration. */
#define SYNCPROBE_KEEP(function) syncprobe_function = (void (*)(void))function

/* Only a function, or a pointer to one, can be followed this far. A variable or a number cannot. */
#define SYNCPROBE_IS_A_FUNCTION(name) SYNCPROBE_KEEP(******name)

/* Makes the compiler work out a value. */
#ifdef __GNUC__
#define SYNCPROBE_USE(value) { volatile __typeof__(value) syncprobe_result = value; (void)&syncprobe_result; }
#else
#define SYNCPROBE_USE(value) syncprobe_int = !(value)
#endif

/* A deliberate error, whose message spells out a type with the number in its array sizes: its width
 * in bytes, and then, each plus one, whether it is negative and its four 16-bit parts. */
#define SYNCPROBE_PART(number, shift) ((unsigned long long)(number) >> shift & 0xffff) + 1
#define SYNCPROBE_SHOW(number) \
    enum { \
        syncprobe_width = sizeof((number) | 0), syncprobe_sign = ((number) < 0) + 1, \
        syncprobe_48 = SYNCPROBE_PART(number, 48), syncprobe_32 = SYNCPROBE_PART(number, 32), \
        syncprobe_16 = SYNCPROBE_PART(number, 16), syncprobe_00 = SYNCPROBE_PART(number, 0) \
    }; \
    (void)((void (*)(char (*)[syncprobe_width], char (*)[syncprobe_sign], char (*)[syncprobe_48], \
                     char (*)[syncprobe_32], char (*)[syncprobe_16], char (*)[syncprobe_00]))0 * 2)
