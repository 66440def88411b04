/* The inside of the writer, shared by write.c, write_code.c, write_attributes.c and encode.c. */
#ifndef SPRY_IR_WRITER_H
#define SPRY_IR_WRITER_H

#include "ir/ir.h"
#include "ir/marks.h"

/* In the order of a module's layout. */
typedef enum Section {
  SECTION_HEAD,
  SECTION_IMPORTS,
  SECTION_MEMORY_MODEL,
  SECTION_ENTRY_POINTS,
  SECTION_SOURCES,
  SECTION_NAMES,
  SECTION_PROCESSES,
  SECTION_DECORATIONS,
  SECTION_GLOBALS,
  SECTION_CODE,
  SECTION_COUNT
} Section;

/* A node's mark holds these bits, then those of its NODE_DECORATION_FLAGS that are written, and above them the id that
 * the writer chose for it. */
enum { STATE_OPEN = 1, STATE_WRITTEN = 2, STATE_DECLARED = 4, STATE_FLAGS_AT = 3, STATE_BITS = 6 };

typedef struct Writer {
  Ir *ir;
  Arena *arena;
  Words sections[SECTION_COUNT];
  uint32_t bound;
  Words with_attributes; /* written nodes whose names and decorations are still to come */
  Words open_globals;    /* pairs of a global and its next operand, while its operands are being written */
  Words late_pointers;   /* forward-declared, and perhaps not yet written */
  Map next_attributes;   /* from an open global to the first of its attributes that may still name an unwritten one */
  Ref global_line;
  bool has_trailing;
  Marks states;
} Writer;

static inline bool writer_has(const Writer *writer, Ref ref, uint32_t state) {
  return mark_of(writer->states, ref) & state;
}
static inline void writer_set(Writer *writer, Ref ref, uint32_t state) { add_mark(writer->states, ref, state); }

/* For a node that has none of its own. */
uint32_t writer_choose_id(Writer *writer, Ref ref);
static inline uint32_t writer_id(Writer *writer, Ref ref) {
  uint32_t id = ir_node(writer->ir, ref)->id;
  return UNLIKELY(!id) ? writer_choose_id(writer, ref) : id;
}

/* Writes a global now, after whatever it uses. */
void write_global(Writer *writer, Ref ref);
/* The id of an operand, which is written first if it is a global that nothing has needed so far. */
uint32_t writer_use(Writer *writer, Ref ref);

void write_words(Writer *writer, Section section, uint32_t opcode, Span words);
/* An instruction with the node's op, type and operands. The target, if any, goes before the args. */
void encode_node(Writer *writer, Section section, const Node *node, uint32_t result_id, Ref target);
void write_attribute(Writer *writer, const Node *node, Ref target, uint32_t target_id);
/* The node under its own id, with its attributes to follow. */
void write_node(Writer *writer, Section section, Ref ref);
void writer_note_written(Writer *writer, Ref ref);
void write_new_line(Writer *writer, Section section, Ref *current, Ref wanted);
static inline void write_line(Writer *writer, Section section, Ref *current, Ref wanted) {
  if (*current != wanted) write_new_line(writer, section, current, wanted);
}
void write_function(Writer *writer, Function *function);
/* Of all that has been written. The globals that they name must be written too. */
void write_attributes(Writer *writer);

#endif
