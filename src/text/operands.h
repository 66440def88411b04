/* Prints ids and operands, for disassemble.c to lay out. */
#ifndef SPRY_TEXT_OPERANDS_H
#define SPRY_TEXT_OPERANDS_H

#include "text/names.h"

#define COLOR_RESET "\x1b[0m"
#define COLOR_GREY "\x1b[1;30m"
#define COLOR_RED "\x1b[31m"
#define COLOR_GREEN "\x1b[32m"
#define COLOR_YELLOW "\x1b[33m"
#define COLOR_BLUE "\x1b[34m"

typedef struct Printer {
  Text *text;
  const Index *index;
  const Names *names;
  bool color;
} Printer;

static inline void print_color(const Printer *printer, const char *escape) {
  if (UNLIKELY(printer->color)) text_add(printer->text, escape);
}

/* Prints "%name = ", aligned right to end at the given column if it fits. */
void print_result(const Printer *printer, uint32_t id, uint32_t column);
/* Prints each operand but the result, from the given word on, with a space before it. */
void print_operands(const Printer *printer, const Inst *inst, uint32_t first);

#endif
