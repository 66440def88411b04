/* Joins the variables that a ray query is copied between. HLSL returns and assigns ray queries like any value, but
 * SPIR-V may neither load nor store one.
 *
 * Needs calls inlined and structs split. A holder is a local variable of that type, or a load of one. The holders that
 * copies connect become one variable, and the copies go. That is right as long as no holder is used while it is stale:
 * after another of its group has changed, and before it is initialized or assigned again. Such a use is refused. */
#include "analysis/memory.h"
#include "base/bits.h"
#include "legalize/choice.h"
#include "legalize/legalize.h"

enum { MAX_QUERY_HOLDERS = 4096 };

typedef struct Queries {
  Ir *ir;
  Marks numbers; /* of the holders, from 1 */
  Words holders;
  Words groups; /* for each holder, an earlier one of its group, or itself */
  Words copies; /* the loads and stores */
} Queries;

static uint32_t query_group(const Queries *queries, uint32_t number) {
  while (queries->groups.items[number] != number) number = queries->groups.items[number];
  return number;
}

static void add_query_holder(Queries *queries, Ref holder) {
  Ir *ir = queries->ir;
  set_mark(queries->numbers, holder, queries->holders.count);
  vec_push(ir->scratch, queries->groups, queries->holders.count);
  vec_push(ir->scratch, queries->holders, holder);
}

static void note_query_copy(Queries *queries, Ref copy, Ref target, Ref source) {
  vec_push(queries->ir->scratch, queries->copies, copy);
  if (queries->holders.count > MAX_QUERY_HOLDERS)
    refuse_variable(queries->ir, target, copy, "its function has more than %u ray queries and copies of them",
                    MAX_QUERY_HOLDERS);
  uint32_t a = query_group(queries, mark_of(queries->numbers, target));
  uint32_t b = query_group(queries, mark_of(queries->numbers, source));
  if (b) queries->groups.items[MAX(a, b)] = MIN(a, b);
}

/* Returns false if a ray query comes from or goes to anything but a holder. */
static bool note_query_inst(Queries *queries, Ref inst) {
  const Ir *ir = queries->ir;
  uint32_t op = ir_op(ir, inst);
  Ref pointer = access_pointer(ir, inst), source = op == OpStore ? store_value(ir, inst) : copy_source(ir, inst);
  if (op == OpVariable && ir_op(ir, ir_pointee(ir, inst)) == OpTypeRayQueryKHR) {
    add_query_holder(queries, inst);
  } else if (op == OpLoad && mark_of(queries->numbers, pointer)) {
    add_query_holder(queries, inst);
    note_query_copy(queries, inst, inst, pointer);
  } else if ((op == OpStore || op == OpCopyMemory) && mark_of(queries->numbers, pointer)) {
    note_query_copy(queries, inst, pointer, source);
    return mark_of(queries->numbers, source) || ir_op(ir, source) == OpUndef;
  } else {
    for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++) {
      Ref arg = ir_arg(ir, inst, i);
      bool is_plain_use = ir_op(ir, arg) == OpVariable && op != OpCopyMemory && !ir_pointee(ir, inst);
      if (mark_of(queries->numbers, arg) && !is_plain_use) return false;
    }
  }
  return true;
}

static void set_stale(uint64_t *stale, uint32_t number, bool is_stale) {
  bits_remove(stale, number);
  if (is_stale) bits_add(stale, number);
}

static void use_query(const Queries *queries, uint64_t *stale, Ref inst, uint32_t number) {
  Ir *ir = queries->ir;
  if (bits_has(stale, number) && ir_op(ir, inst) != OpRayQueryInitializeKHR)
    refuse_variable(ir, queries->holders.items[number], inst,
                    "it is a ray query that is still in use after a copy of it has changed");
  if (!ir_is(ir, inst, OP_CLOBBERS)) return;
  for (uint32_t other = 1; other < queries->holders.count; other++)
    if (queries->groups.items[other] == queries->groups.items[number]) set_stale(stale, other, other != number);
}

static void follow_queries(const Queries *queries, uint64_t *stale, Ref inst) {
  const Ir *ir = queries->ir;
  uint32_t op = ir_op(ir, inst), accessed = mark_of(queries->numbers, access_pointer(ir, inst));
  if (accessed && op == OpLoad) {
    set_stale(stale, mark_of(queries->numbers, inst), bits_has(stale, accessed));
  } else if (accessed && (op == OpStore || op == OpCopyMemory)) {
    Ref source = op == OpStore ? store_value(ir, inst) : copy_source(ir, inst);
    set_stale(stale, accessed, bits_has(stale, mark_of(queries->numbers, source)));
  } else {
    for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++) {
      uint32_t number = mark_of(queries->numbers, ir_arg(ir, inst, i));
      if (number) use_query(queries, stale, inst, number);
    }
  }
}

/* A holder is stale at the start of a block if it is at the end of any predecessor. */
static void refuse_stale_queries(const Queries *queries, const Function *function) {
  Ir *ir = queries->ir;
  size_t words = (queries->holders.count + 63) / 64;
  uint64_t *at_start = arena_zeroed_array(ir->scratch, uint64_t, (uint64_t)words * function->blocks.count);
  uint64_t *stale = arena_array(ir->scratch, uint64_t, words);
  for (bool again = true; again;) {
    again = false;
    ir_each (ir, block, function->blocks) {
      uint32_t order = ir_block(ir, block)->order;
      memcpy(stale, at_start + order * words, words * sizeof *stale);
      ir_each_inst (ir, inst, block) follow_queries(queries, stale, inst);
      Span targets = ir_successors(ir, block);
      for (uint32_t i = 0; i < targets.count; i++) {
        uint32_t next = ir_block(ir, targets.items[i])->order;
        for (size_t word = 0; word < words; word++) {
          again |= next <= order && stale[word] & ~at_start[next * words + word];
          at_start[next * words + word] |= stale[word];
        }
      }
    }
  }
}

bool join_ray_queries(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  if (!ir_has_capability(ir, CapabilityRayQueryKHR)) return false;
  Queries queries = {ir, ir_new_marks(ir)};
  add_query_holder(&queries, 0);
  ir_each_inst_of (ir, inst, function)
    if (!note_query_inst(&queries, inst)) return false;
  if (!queries.copies.count) return false;
  for (uint32_t i = 1; i < queries.holders.count; i++) queries.groups.items[i] = query_group(&queries, i);
  refuse_stale_queries(&queries, function);
  vec_each (Ref, copy, queries.copies) ir_remove(ir, *copy);
  /* Variables come before loads, so each group is led by one. */
  for (uint32_t i = 1; i < queries.holders.count; i++) {
    Ref holder = queries.holders.items[i], leader = queries.holders.items[queries.groups.items[i]];
    if (holder != leader && !ir_is_dead(ir, holder)) ir_replace(ir, holder, leader);
  }
  return true;
}
