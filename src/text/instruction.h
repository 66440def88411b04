/* Prints one instruction, for disassemble.c to lay out. */
#ifndef SPRY_TEXT_INSTRUCTION_H
#define SPRY_TEXT_INSTRUCTION_H

#include "text/output.h"

#define COLOR_RESET "\x1b[0m"
#define COLOR_GREY "\x1b[1;30m"
#define COLOR_RED "\x1b[31m"
#define COLOR_GREEN "\x1b[32m"
#define COLOR_YELLOW "\x1b[33m"
#define COLOR_BLUE "\x1b[34m"

enum { OPCODE_COLUMN = 15 };

typedef struct Printer {
  Text *text;
  const Index *index;
  const Names *names;
  bool color;
} Printer;

/* Prints the instruction with its opcode at the given column, which is 0 or OPCODE_COLUMN, or further right after a
 * long result, and `nesting` further still. */
void print_instruction(const Printer *printer, const Inst *inst, uint32_t column, uint32_t nesting);
/* Prints whole lines without colour or comments, for an index whose ids are dense, up to `end` or the first that needs
 * more, which it returns. */
const Inst *print_plain_lines(const Printer *printer, const Inst *inst, const Inst *end, uint32_t column);
/* Prints each operand from the given word on, with a space before it. */
void print_operands(const Printer *printer, const Inst *inst, uint32_t first);

static inline char *put_color(char *out, const Printer *printer, const char *escape) {
  return UNLIKELY(printer->color) ? put(out, escape) : out;
}

#endif
