/* Mends Wine 8's C runtime, where it differs from Microsoft's. */
#include <fenv.h>
#include <math.h>
#include <stdlib.h>

#undef EXIT_FAILURE
#define EXIT_FAILURE 1

/* Every exception masked, in both the SSE and the x87 unit. */
#define FE_DFL_ENV (&(const fenv_t){0x3F00003F, 0})

/* Wine's gives plus infinity for zero. */
#define log2(x) ((x) == 0 ? -HUGE_VAL : log2(x))
