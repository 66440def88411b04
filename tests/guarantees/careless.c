/* Breaks each rule that test_guarantees.py checks on the library's object code, to show that those checks can fail. */
#include <stdlib.h>

int careless_count(void);

static int calls;
static _Thread_local int calls_here = 1;

__attribute__((constructor)) static void start(void) { calls = getenv("CARELESS") != NULL; }

int careless_count(void) { return ++calls + ++calls_here; }
