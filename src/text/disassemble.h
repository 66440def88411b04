/* Words to assembly text. names.h builds the friendly names, and looks one up by id. */
#ifndef SPRY_TEXT_DISASSEMBLE_H
#define SPRY_TEXT_DISASSEMBLE_H

#include "text/names.h"

/* A style is a set of these. With none: a header, aligned opcodes and friendly names. */
enum {
  STYLE_COLOR = 1 << 0,
  STYLE_NO_INDENT = 1 << 1,
  STYLE_NO_HEADER = 1 << 2,
  STYLE_RAW_IDS = 1 << 3,
  STYLE_NESTED_INDENT = 1 << 4,
  STYLE_REORDER_BLOCKS = 1 << 5,
  STYLE_OFFSETS = 1 << 6,
  STYLE_COMMENTS = 1 << 7,
};

/* The style that the job's options ask for. */
uint32_t disassemble_style(const Job *job);

/* Appends one instruction, with no indent and no newline. With NULL names, ids go by their numbers. */
void disassemble_instruction(Text *text, const Index *index, const Names *names, const Inst *inst);

/* Appends the comment lines that describe the header. */
void disassemble_header(Text *text, const Index *index);

/* Appends the whole module. It borrows job->scratch, so the text must be in another arena. */
void disassemble_module(Job *job, Text *text, const Index *index, uint32_t style);

#endif
