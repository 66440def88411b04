/* What JavaScript cannot do through spry.h alone. */
#include <malloc.h>

typedef int GlueVisitor(void *user, const void *item);

__attribute__((import_module("spry"), import_name("visit"))) GlueVisitor glue_visit;

/* JavaScript has no way to take the address of its own function. */
__attribute__((export_name("glue_visitor"))) GlueVisitor *glue_visitor(void) { return glue_visit; }

__attribute__((export_name("glue_bytes_in_use"))) int glue_bytes_in_use(void) { return mallinfo().uordblks; }
