/* One number for core and GLSL.std.450 instructions alike. */
#ifndef SPRY_GRAMMAR_OPERATION_H
#define SPRY_GRAMMAR_OPERATION_H

#include "grammar/grammar.h"

enum { OP_GLSL = 0x8000 }; /* an operation is an opcode, or OP_GLSL + a GLSL.std.450 number */

#endif
