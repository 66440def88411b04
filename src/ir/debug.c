#include "ir/debug.h"

#include "ir/edit.h"
#include "ir/types.h"

uint32_t ir_add_place(Ir *ir, Place place) {
  if (!place.line && !place.debug_line && !place.scope) return 0;
  vec_push(ir->arena, ir->places, place);
  return ir->places.count - 1;
}

static uint32_t line_number(const Ir *ir, Place place) {
  uint64_t line;
  return ir_constant_bits(ir, ir_arg(ir, place.debug_line, 2), &line) ? (uint32_t)line : ir_literal(ir, place.line, 0);
}

bool ir_source_position(const Ir *ir, Ref ref, const char **file, uint32_t *line) {
  Place place = ir_place(ir, ref);
  Ref name = place.debug_line ? ir_arg(ir, ir_arg(ir, place.debug_line, 1), 1) : ir_arg(ir, place.line, 0);
  if (ir_op(ir, name) != OpString) return false;
  *file = ir_string(ir, name, 0);
  *line = line_number(ir, place);
  return true;
}

/* Joins two rings, given by their last records, into one whose last is the second's. */
static Ref join_rings(Ir *ir, Ref earlier, Ref later) {
  if (!earlier || !later) return earlier | later;
  Ref first = ir_node(ir, earlier)->next;
  ir_node(ir, earlier)->next = ir_node(ir, later)->next;
  ir_node(ir, later)->next = first;
  return later;
}

void ir_add_record(Ir *ir, Ref inst, Ref record) {
  ir_node(ir, record)->next = record;
  ir_node(ir, inst)->records = join_rings(ir, ir_node(ir, inst)->records, record);
  ir->has_records = true;
}

void ir_pass_records(Ir *ir, Ref from, Ref to) {
  ir_node(ir, to)->records = join_rings(ir, ir_node(ir, from)->records, ir_node(ir, to)->records);
  ir_node(ir, from)->records = 0;
}

void ir_forget_values(Ir *ir, Ref block, Ref heir) {
  if (!ir->has_records) return;
  ir_each_inst (ir, inst, block) {
    ir_each_record (ir, record, inst) {
      if (!ir_has_flag(ir, record, RECORD_GIVEN) || ir_is_dead(ir, record)) continue;
      Ref unknown = ir_derive_record(ir, record, ShaderDebugValue, 0, NONE);
      ir_node(ir, unknown)->flags |= RECORD_GIVEN;
      ir_node(ir, unknown)->next = unknown;
      ir_node(ir, heir)->records = join_rings(ir, unknown, ir_node(ir, heir)->records);
    }
  }
}

Ref ir_derive_record(Ir *ir, Ref model, uint32_t kind, Ref value, Span indexes) {
  ArenaMark mark = arena_mark(ir->scratch);
  Words args = {0};
  words_append(ir->scratch, &args, ir_args(ir, model).items, ir_arg_count(ir, model));
  args.items[RECORD_VALUE] = value;
  for (uint32_t i = 0; i < indexes.count; i++) vec_push(ir->scratch, args, ir_uint(ir, indexes.items[i]));
  Ref record = ir_make(ir, OpExtInst, ir_type(ir, model), span_of(args), LIST(kind));
  ir_node(ir, record)->place = ir_node(ir, model)->place;
  arena_rewind(ir->scratch, mark);
  return record;
}

static Ref make_debug(Ir *ir, Ref model, uint32_t number, Span args, Span literals, bool interned) {
  ArenaMark mark = arena_mark(ir->scratch);
  Words all_args = {0}, all_literals = {0};
  vec_push(ir->scratch, all_args, ir_arg(ir, model, 0));
  words_append(ir->scratch, &all_args, args.items, args.count);
  vec_push(ir->scratch, all_literals, number);
  words_append(ir->scratch, &all_literals, literals.items, literals.count);
  Ref made =
      (interned ? ir_intern : ir_add_global)(ir, OpExtInst, ir_void_type(ir), span_of(all_args), span_of(all_literals));
  arena_rewind(ir->scratch, mark);
  return made;
}

Ref ir_debug_global(Ir *ir, Ref model, uint32_t number, Span args, Span literals) {
  return make_debug(ir, model, number, args, literals, true);
}

/* Two calls on one line are still two instances, so a DebugInlinedAt is never interned. */
static Ref make_inlined_at(Ir *ir, uint32_t line, Ref scope, Ref outer) {
  if (ir_set_of(ir, scope) != SET_SHADER_DEBUG)
    return make_debug(ir, scope, ShaderDebugInlinedAt, outer ? LIST(scope, outer) : LIST(scope), LIST(line), false);
  Ref args[] = {ir_uint(ir, line), scope, outer};
  return make_debug(ir, scope, ShaderDebugInlinedAt, (Span){args, outer ? 3 : 2}, NONE, false);
}

/* The callee's own chain of inlined calls, with this call at its outer end. */
static Ref extend_chain(Ir *ir, InlinedPlaces *inlined, Ref chain) {
  Words links = {0};
  Ref outer = 0;
  while (ir_is_debug(ir, chain, ShaderDebugInlinedAt) && !(outer = map_get(&inlined->chains, chain))) {
    vec_push(inlined->arena, links, chain);
    Ref next = ir_arg(ir, chain, ir_set_of(ir, chain) == SET_SHADER_DEBUG ? 3 : 2);
    chain = next < chain ? next : 0;
  }
  if (!outer) outer = inlined->site;
  while (links.count) {
    Ref link = vec_pop(links);
    bool line_is_id = ir_set_of(ir, link) == SET_SHADER_DEBUG;
    uint32_t line = line_is_id ? ir_literal(ir, ir_arg(ir, link, 1), 0) : ir_literal(ir, link, 1);
    Ref scope = ir_arg(ir, link, 1 + line_is_id);
    if (set_is_debug_info(ir_set_of(ir, scope))) outer = make_inlined_at(ir, line, scope, outer);
    map_put(inlined->arena, &inlined->chains, link, outer);
  }
  return outer;
}

uint32_t ir_inlined_place(Ir *ir, InlinedPlaces *inlined, uint32_t place) {
  Place inner = ir->places.items[place], call = ir_place(ir, inlined->call);
  if (!inner.scope || !call.scope) return place;
  uint32_t known = map_get(&inlined->places, place);
  if (known) return known;
  if (!inlined->site) inlined->site = make_inlined_at(ir, line_number(ir, call), call.scope, call.inlined_at);
  inner.inlined_at = extend_chain(ir, inlined, inner.inlined_at);
  known = ir_add_place(ir, inner);
  map_put(inlined->arena, &inlined->places, place, known);
  return known;
}

void ir_hide_values(Ir *ir, Ref block) {
  ir_each_inst (ir, inst, block)
    ir_each_record (ir, record, inst)
      if (ir_is_debug(ir, record, ShaderDebugValue)) ir_set_arg(ir, record, RECORD_VALUE, 0);
}
