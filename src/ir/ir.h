/* The mutable form of a module. Everything in it is a Node, named by a Ref; verify.c lists the invariants.
 *
 * A node keeps its id operands ("args") apart from its other words ("literals"), each in their SPIR-V order and without
 * the type and result. So OpSwitch has the args {selector, default, targets...} and its cases as literals;
 * OpTypePointer has the arg {pointee} and the literal {storage class}. The writer interleaves them again. A
 * GLSL.std.450 instruction has the op OP_GLSL + its number; any other OpExtInst has its import as arg 0 and its number
 * as literal 0. */
#ifndef SPRY_IR_IR_H
#define SPRY_IR_IR_H

#include "base/job.h"
#include "base/map.h"
#include "grammar/grammar.h"
#include "grammar/operation.h"

/* 0 is "none". Its node is all zeros, so a chain of look-ups needs one test, at its end. */
typedef uint32_t Ref;

typedef struct Span {
  const uint32_t *items;
  uint32_t count;
} Span;

/* C leaves the order of a list's evaluation open, so emit no instruction inside one. */
#define LIST(...) ((Span){(const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)})
#define NONE ((Span){0})

static inline Span span_of(Words words) { return (Span){words.items, words.count}; }
static inline Span span_from(Span span, uint32_t first) {
  return first < span.count ? (Span){span.items + first, span.count - first} : NONE;
}
static inline bool span_equal(Span a, Span b) {
  if (a.count != b.count) return false;
  for (uint32_t i = 0; i < a.count; i++)
    if (a.items[i] != b.items[i]) return false;
  return true;
}

enum {
  /* The three commonest decorations exist only as flags. */
  NODE_RELAXED = 1 << 0,
  NODE_NO_CONTRACTION = 1 << 1,
  NODE_NON_UNIFORM = 1 << 2,
  NODE_DECORATION_FLAGS = NODE_RELAXED | NODE_NO_CONTRACTION | NODE_NON_UNIFORM,
  NODE_DECORATED = 1 << 3, /* has, or once had, some other decoration */
  NODE_DEAD = 1 << 4,
  NODE_INTERNED = 1 << 5,
  NODE_FORWARD_DECLARED = 1 << 6, /* a pointer type that may close a cycle */
  NODE_TRAILING = 1 << 7,         /* a global that follows the functions: reflection, graphs */
  /* An aggregate type inherits these, and the two TYPE_ flags further down, from its parts. */
  NODE_VOLATILE = 1 << 8,
  NODE_COHERENT = 1 << 9,
  TYPE_OPAQUE = 1 << 10,
  TYPE_LOGICAL_POINTER = 1 << 11,
  TYPE_STORAGE_ONLY = 1 << 12, /* may be loaded, converted and stored, but has no constants or arithmetic */
  RECORD_GIVEN = 1 << 13,      /* a DebugValue from the input, or one that stands for it */
  NODE_TYPE = 1 << 14,
  TYPE_LAID_OUT = 1 << 15, /* has offsets or strides */
  TYPE_MATRIX = 1 << 16,
  TYPE_INHERITED_FLAGS = NODE_VOLATILE | NODE_COHERENT | TYPE_OPAQUE | TYPE_LOGICAL_POINTER | TYPE_STORAGE_ONLY |
                         TYPE_LAID_OUT | TYPE_MATRIX,
  /* Each access asks about these decorations, and must not have to search for them. They stay once they are set. */
  NODE_BLOCK = 1 << 17,
  NODE_BUFFER_BLOCK = 1 << 18,
  NODE_ALIASED = 1 << 19,
  NODE_BUILT_IN = 1 << 20,
  /* A buffer's variable has these only during a recipe; see analysis/buffers.h. */
  NODE_READ_ONLY = 1 << 21,
  NODE_UNALIASED = 1 << 22,
  NODE_CARRIER = 1 << 23, /* a variable that a pass has made to carry a value; see ir_add_carrier */
};

typedef struct Block {
  Ref first, last;
  Ref merge, continue_target; /* a header has a merge; a loop's header has both */
  Span control;               /* the literals of the merge instruction; none means None */
  Ref leading;                /* one of its last phis or variables, or once was; spares a walk over them all */
  /* The rest is set by require_cfg. */
  Ref *preds; /* each once, in block order; unreachable ones too */
  uint32_t pred_count;
  uint32_t order;
  Ref idom;
  uint32_t dominator_rank, dominated_count; /* its place in a preorder of the dominator tree, and its subtree's size */
  Ref header;                               /* of the innermost construct around it, its own aside */
  Ref loop;                                 /* the header of the innermost loop around it, its own included */
  Ref merge_of, continue_of;   /* a loop that is its own continue target and also an outer one's has the outer */
  bool reachable, in_continue; /* in the continue construct of any loop */
} Block;

/* What is worked out about a function and kept with it. Each is asked for by name, as by require_cfg. */
enum { ANALYSIS_CFG = 1, ANALYSIS_UNIFORMITY = 2 };

typedef struct Function {
  Ref ref; /* its OpFunction node, whose type is the return type */
  Ref signature;
  uint32_t control;
  Words parameters;
  Words blocks;   /* the entry first; in structured order while analyzed; none in a declaration */
  Ref definition; /* its DebugFunctionDefinition */
  uint8_t valid_analyses, kept_analyses;
  bool has_loops, has_back_edges; /* as last analyzed; in a kernel an edge may go back with no loop declared */
  Words pred_storage;
  Map uniformity; /* see analysis/uniformity.h */
} Function;

/* A pass says which analyses it keeps: it changes nothing that they hold, or only by edits that forget them. All others
 * are dropped when it ends. Test builds compare what is kept with a fresh analysis. */
static inline void keep_analyses(Function *function, uint8_t analyses) { function->kept_analyses = analyses; }
static inline void forget_analyses(Function *function) { function->valid_analyses = 0; }

typedef struct Node {
  uint16_t op;
  uint16_t arg_count, literal_count;
  uint16_t run_time_args; /* a bit for each picky arg that came in as no constant; see shields.h */
  union {
    uint32_t *words;    /* the args, then the literals. Read args with ir_arg: they may have been replaced. */
    Block *block;       /* OpLabel */
    Function *function; /* OpFunction */
  };
  uint32_t flags;
  Ref type;
  uint32_t id; /* from the input; 0 if the writer is to choose one */
  Ref parent;  /* an instruction's block, a block's or parameter's function, an attribute's target; 0 for a global */
  Ref prev, next;
  Ref forward; /* what replaced it */
  union {
    uint32_t place; /* see debug.h */
    uint32_t set;   /* OpExtInstImport: its ExtSet */
  };
  Ref attributes; /* see attributes.h */
  Ref records;    /* see debug.h */

} Node;

typedef struct Place {
  Ref line, debug_line; /* an OpLine and a DebugLine, which belong to no block */
  Ref scope, inlined_at;
} Place;

/* The fast-math flags that hold under every entry point, and those that hold under some; see analysis/floats.h. */
typedef struct FastMath {
  uint8_t surely, possibly;
} FastMath;

typedef struct FloatControls {
  FastMath fast_math[3];                         /* at 16, 32 and 64 bits, for instructions without their own */
  uint8_t flushes_denormals, rounds_toward_zero; /* the FloatWidths at which any entry point does */
} FloatControls;

enum { IR_MAX_NODES = 1 << 25 };

typedef struct Ir {
  Job *job;
  Arena *arena;   /* lives as long as the IR */
  Arena *scratch; /* the job's */
  Node *nodes;
  uint32_t node_count, node_capacity;
  uint32_t node_limit;                /* the side tables are clear up to here */
  uint32_t version, generator, bound; /* header words */
  uint32_t addressing_model, memory_model;
  Words capabilities;
  Vec(const char *) extensions;
  /* These four lists may hold dead nodes. Globals may come in any order: the writer sorts them. */
  Words entry_points; /* args {function, interface...}, literals {model, name} */
  Words modes;        /* args {function, ...}, literals {mode, ...} */
  Words globals;      /* all else outside functions: imports, strings, sources, types, constants, variables, ... */
  Words functions;
  Words pinned; /* globals that pruning leaves, though nothing uses them */
  FloatControls float_controls;
  uint32_t float_controls_stamp; /* 1 + the modes that they were found from */
  struct Interned *interned;     /* see types.c */
  uint32_t interned_count, interned_slots;
  Ref imports[SET_COUNT]; /* the first of each set */
  Vec(Place) places;
  bool has_scopes, has_records, has_sampled_images, has_linkage, has_attribute_args, has_non_uniform,
      has_spec_constants;     /* or once had */
  uint16_t qualifiers;        /* NODE_VOLATILE and NODE_COHERENT, if anything in the module has them */
  bool had_fragment_shader;   /* so code may run in a helper invocation */
  bool had_undef;             /* the input had an undefined value; see analysis/poison.h */
  bool had_opaque_choice;     /* the input had a phi or select of an opaque type */
  bool compact_ids;           /* asks the writer to renumber */
  struct MarkSlot *tables[8]; /* see marks.h */
  uint32_t tables_taken, last_stamp;
  void (*after_pass)(struct Ir *ir, const char *name); /* for the pipeline, which is the observer */
  void *observer;
} Ir;

/* Nodes never move, so the pointer stays good. */
static inline Node *ir_node(const Ir *ir, Ref ref) { return &ir->nodes[ref]; }

Ref ir_follow(const Ir *ir, Ref ref);
/* What stands for the node now. */
static inline Ref ir_resolve(const Ir *ir, Ref ref) {
  return UNLIKELY(ir_node(ir, ref)->forward) ? ir_follow(ir, ref) : ref;
}

static inline Ref node_arg(const Ir *ir, const Node *node, uint32_t at) {
  if (at >= node->arg_count) return 0;
  Ref arg = node->words[at];
  /* It runs once at most. As a loop, it lets the compiler keep the node's address for the caller. */
  while (UNLIKELY(ir_node(ir, arg)->forward)) node->words[at] = arg = ir_follow(ir, arg);
  return arg;
}
static inline uint32_t node_literal(const Node *node, uint32_t at) {
  return at < node->literal_count ? node->words[node->arg_count + at] : 0;
}
static inline Span node_literals(const Node *node) {
  return node->literal_count ? (Span){node->words + node->arg_count, node->literal_count} : NONE;
}
static inline Span node_args(const Ir *ir, const Node *node) {
  for (uint32_t i = 0; i < node->arg_count; i++) node_arg(ir, node, i);
  return (Span){node->words, node->arg_count};
}

static inline uint32_t ir_op(const Ir *ir, Ref ref) { return ir_node(ir, ref)->op; }
static inline Ref ir_type(const Ir *ir, Ref ref) { return ir_node(ir, ref)->type; }
static inline Ref ir_parent(const Ir *ir, Ref ref) { return ir_node(ir, ref)->parent; }
static inline bool ir_has_flag(const Ir *ir, Ref ref, uint32_t flags) { return ir_node(ir, ref)->flags & flags; }
static inline bool ir_is_dead(const Ir *ir, Ref ref) { return ir_has_flag(ir, ref, NODE_DEAD); }
static inline uint32_t ir_arg_count(const Ir *ir, Ref ref) { return ir_node(ir, ref)->arg_count; }
/* Both give 0 past the end. */
static inline Ref ir_arg(const Ir *ir, Ref ref, uint32_t at) { return node_arg(ir, ir_node(ir, ref), at); }
static inline uint32_t ir_literal(const Ir *ir, Ref ref, uint32_t at) { return node_literal(ir_node(ir, ref), at); }
static inline Span ir_args(const Ir *ir, Ref ref) { return node_args(ir, ir_node(ir, ref)); }
static inline Span ir_literals(const Ir *ir, Ref ref) { return node_literals(ir_node(ir, ref)); }
/* The string that starts at this literal. */
static inline const char *ir_string(const Ir *ir, Ref ref, uint32_t at) {
  Span rest = span_from(ir_literals(ir, ref), at);
  return rest.count ? (const char *)rest.items : "";
}

static inline bool ir_is_extended(const Ir *ir, Ref ref) {
  return ir_op(ir, ref) == OpExtInst || ir_op(ir, ref) == OpExtInstWithForwardRefsKHR;
}
static inline ExtSet ir_set_of(const Ir *ir, Ref ref) {
  return ir_is_extended(ir, ref) ? (ExtSet)ir_node(ir, ir_arg(ir, ref, 0))->set : SET_NONE;
}

static inline Block *ir_block(const Ir *ir, Ref label) { return ir_node(ir, label)->block; }
static inline Function *ir_function(const Ir *ir, Ref function) { return ir_node(ir, function)->function; }
static inline Ref ir_terminator(const Ir *ir, Ref block) { return ir_block(ir, block)->last; }
static inline Ref ir_entry_block(const Function *function) { return function->blocks.items[0]; }
static inline Function *ir_function_of_block(const Ir *ir, Ref block) { return ir_function(ir, ir_parent(ir, block)); }
/* Whether it is an instruction in a block, rather than a global, a parameter or a label. */
static inline bool ir_is_in_block(const Ir *ir, Ref ref) { return ir_op(ir, ir_parent(ir, ref)) == OpLabel; }

/* Whether it was removed, or the block or function around it was. */
static inline bool ir_is_gone(const Ir *ir, Ref ref) {
  while (ref && !ir_is_dead(ir, ref)) ref = ir_parent(ir, ref);
  return ref;
}

/* A removed node keeps its link to the next, so a loop's body may remove any instruction. */
static inline Ref ir_next(const Ir *ir, Ref inst) {
  do {
    inst = ir_node(ir, inst)->next;
  } while (UNLIKELY(ir_is_dead(ir, inst)));
  return inst;
}

static inline bool ir_seek_live(const Ir *ir, const Words *list, uint32_t *at, Ref *found) {
  for (; *at < list->count; ++*at) {
    *found = list->items[*at];
    if (!ir_is_dead(ir, *found)) return true;
  }
  return false;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the second argument is a name to declare */
/* The live nodes of a Words, such as function->blocks or ir->globals, those appended meanwhile too. */
#define ir_each(ir, ref, list) for (Ref ref##_at = 0, ref; ir_seek_live(ir, &(list), &ref##_at, &ref); ref##_at++)
#define ir_each_inst(ir, inst, block) for (Ref inst = ir_block(ir, block)->first; inst; inst = ir_next(ir, inst))
#define ir_each_phi(ir, phi, block) \
  for (Ref phi = ir_block(ir, block)->first; ir_op(ir, phi) == OpPhi; phi = ir_next(ir, phi))
/* This is two loops, which `break` does not leave. */
#define ir_each_inst_of(ir, inst, function)      \
  ir_each (ir, inst##_block, (function)->blocks) \
    ir_each_inst (ir, inst, inst##_block)
/* NOLINTEND(bugprone-macro-parentheses) */

/* An empty module, in an arena of its own, with room for twice the instructions that are expected. If that runs out,
 * the job starts over with more. */
Ir *ir_create(Job *job, uint64_t expected);
void ir_make_room_for_nodes(Ir *ir, uint32_t count);
/* Adds zeroed nodes, and returns the first. */
static inline Ref ir_add_nodes(Ir *ir, uint32_t count) {
  Ref first = ir->node_count;
  if (UNLIKELY(count > ir->node_limit - first)) ir_make_room_for_nodes(ir, count);
  ir->node_count += count;
  memset(&ir->nodes[first], 0, count * sizeof(Node));
  return first;
}

/* Declared, or implied by one that is. */
bool ir_has_capability(const Ir *ir, uint32_t capability);
void ir_add_capability(Ir *ir, uint32_t capability);
bool ir_has_extension(const Ir *ir, const char *name);
void ir_add_extension(Ir *ir, const char *name); /* the name must outlive the IR */
void ir_remove_extension(Ir *ir, const char *name);

#endif
