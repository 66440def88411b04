/* The short way through assembly text, for instructions that are written as a disassembler writes them. */
#ifndef SPRY_TEXT_PLAIN_ASSEMBLY_H
#define SPRY_TEXT_PLAIN_ASSEMBLY_H

#include "grammar/grammar.h"
#include "text/symbols.h"

/* Assembles instructions from the lexer's token on, into the room that the words have. It leaves the lexer at one that
 * the caller must take: the first that is unusual or wrong, or else the last. */
void assemble_plain_instructions(Lexer *lexer, Symbols *symbols, Words *words, uint8_t version);

#endif
