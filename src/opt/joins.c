/* A variable gets a join at each block of the iterated dominance frontier of its stores. Many variables and many edges
 * into one block cost their product, so there is a budget. Nearly every function fits it as it is. For the others the
 * joins are pruned by liveness, which takes more time, and the variables that are still too dear are left out. */
#include "opt/joins.h"

#include "analysis/loops.h"

enum { STEPS_FOR_AN_ENTRY = 32, FAIR_ENTRIES_FOR_AN_ACCESS = 2 };

typedef struct Placer {
  Joins *joins;
  uint32_t *frontiers;           /* by block order: a list of orders */
  uint32_t *met, *live, *stored; /* by block order: the last variable of which that was found */
  Words reached, work;
  int64_t room, steps;
} Placer;

static const Block *block_at(const Joins *joins, uint32_t order) {
  return ir_block(joins->ir, joins->function->blocks.items[order]);
}

static uint32_t *by_order(const Joins *joins) {
  return arena_zeroed_array(joins->ir->scratch, uint32_t, joins->function->blocks.count);
}

static uint32_t *find_frontiers(Joins *joins) {
  const Ir *ir = joins->ir;
  uint32_t *frontiers = by_order(joins);
  vec_each (Ref, ref, joins->function->blocks) {
    const Block *block = ir_block(ir, *ref);
    for (uint32_t i = 0; block->pred_count > 1 && i < block->pred_count; i++) {
      for (Ref runner = block->preds[i]; runner != block->idom && runner && ir_block(ir, runner)->reachable;
           runner = ir_block(ir, runner)->idom) {
        uint32_t *list = &frontiers[ir_block(ir, runner)->order];
        if (*list && joins->links.items[*list].value == block->order) break;
        link_to(joins, list, block->order);
      }
    }
  }
  return frontiers;
}

/* Fills `reached`. Returns false if it runs out of steps. */
static bool iterate_frontiers(Placer *placer, uint32_t number) {
  const Joins *joins = placer->joins;
  const Local *local = &joins->locals.items[number];
  Arena *scratch = joins->ir->scratch;
  placer->reached.count = placer->work.count = 0;
  for (uint32_t at = local->stores; at; at = joins->links.items[at].next)
    vec_push(scratch, placer->work, joins->links.items[at].value);
  while (placer->work.count) {
    for (uint32_t at = placer->frontiers[vec_pop(placer->work)]; at; at = joins->links.items[at].next) {
      uint32_t order = joins->links.items[at].value;
      if (local->reads && --placer->steps < 0) return false;
      if (placer->met[order] == number) continue;
      placer->met[order] = number;
      vec_push(scratch, placer->reached, order);
      vec_push(scratch, placer->work, order);
    }
  }
  return true;
}

/* No path leads from a join to a block before this one. */
static uint32_t earliest_order(const Placer *placer) {
  const Joins *joins = placer->joins;
  uint32_t earliest = ir_is_structured(joins->ir) ? UINT32_MAX : 0;
  vec_each (uint32_t, order, placer->reached) earliest = MIN(earliest, *order);
  if (earliest == UINT32_MAX) return earliest;
  for (Ref loop = block_at(joins, earliest)->loop; loop; loop = outer_loop(joins->ir, loop))
    earliest = ir_block(joins->ir, loop)->order;
  return earliest;
}

static void become_live(Placer *placer, uint32_t number, uint32_t order) {
  if (placer->live[order] == number) return;
  placer->live[order] = number;
  vec_push(placer->joins->ir->scratch, placer->work, order);
}

/* Finds the blocks at whose start the variable may still be read. Returns false if it runs out of steps. */
static bool find_live_blocks(Placer *placer, uint32_t number) {
  const Joins *joins = placer->joins;
  const Local *local = &joins->locals.items[number];
  uint32_t earliest = earliest_order(placer);
  for (uint32_t at = local->stores; at; at = joins->links.items[at].next)
    placer->stored[joins->links.items[at].value] = number;
  for (uint32_t at = local->reads; at; at = joins->links.items[at].next)
    become_live(placer, number, joins->links.items[at].value);
  while (placer->work.count) {
    const Block *block = block_at(joins, vec_pop(placer->work));
    if (block->order < earliest) continue;
    if ((placer->steps -= block->pred_count) < 0) return false;
    for (uint32_t i = 0; i < block->pred_count; i++) {
      uint32_t pred = ir_block(joins->ir, block->preds[i])->order;
      if (placer->stored[pred] != number) become_live(placer, number, pred);
    }
  }
  return true;
}

static bool is_read_at(const Placer *placer, uint32_t number, uint32_t order) {
  return placer->joins->locals.items[number].reads && (!placer->live || placer->live[order] == number);
}

static int64_t count_entries(const Placer *placer, uint32_t number) {
  int64_t entries = 0;
  vec_each (uint32_t, order, placer->reached)
    if (is_read_at(placer, number, *order)) entries += block_at(placer->joins, *order)->pred_count;
  return entries;
}

static void add_joins(Placer *placer, uint32_t number) {
  Joins *joins = placer->joins;
  Ir *ir = joins->ir;
  vec_each (uint32_t, order, placer->reached) {
    bool is_read = is_read_at(placer, number, *order);
    if (!is_read && !ir->has_records) continue;
    uint32_t *first = is_read ? &joins->first[*order] : &joins->first_unread[*order];
    Content *incoming = is_read ? arena_zeroed_array(ir->scratch, Content, block_at(joins, *order)->pred_count) : NULL;
    vec_push(ir->scratch, joins->list, (Join){number, *first, joins->function->blocks.items[*order], 0, incoming});
    *first = joins->list.count - 1;
  }
}

static void begin_placing(Placer *placer, int64_t room) {
  Joins *joins = placer->joins;
  joins->list.count = 0;
  vec_push(joins->ir->scratch, joins->list, (Join){0});
  joins->first = by_order(joins);
  joins->first_unread = joins->ir->has_records ? by_order(joins) : NULL;
  placer->room = room;
  placer->steps = STEPS_FOR_AN_ENTRY * (room + joins->function->blocks.count);
}

/* A debugger must learn of every join, read or not. */
static bool needs_joins(const Joins *joins, const Local *local) {
  return !local->escapes && (local->reads || joins->ir->has_records);
}

static bool place_all(Placer *placer) {
  placer->met = by_order(placer->joins);
  for (uint32_t number = 1; number < placer->joins->locals.count; number++) {
    if (!needs_joins(placer->joins, &placer->joins->locals.items[number])) continue;
    if (!iterate_frontiers(placer, number) || (placer->room -= count_entries(placer, number)) < 0) return false;
    add_joins(placer, number);
  }
  return true;
}

/* Half of the room is held back for the variables whose phis are no more than the accesses that they save. */
static void place_what_fits(Placer *placer) {
  Joins *joins = placer->joins;
  int64_t reserve = placer->room / 2;
  placer->met = by_order(joins);
  placer->live = by_order(joins);
  placer->stored = by_order(joins);
  for (uint32_t number = 1; number < joins->locals.count; number++) {
    Local *local = &joins->locals.items[number];
    if (!needs_joins(joins, local)) continue;
    bool is_known = iterate_frontiers(placer, number) && find_live_blocks(placer, number);
    int64_t entries = is_known ? count_entries(placer, number) : 0;
    bool is_fair = entries <= (int64_t)FAIR_ENTRIES_FOR_AN_ACCESS * local->accesses;
    local->escapes = !is_known || entries > placer->room - (is_fair ? 0 : reserve);
    if (local->escapes) continue;
    placer->room -= entries;
    add_joins(placer, number);
  }
}

void place_joins(Joins *joins, int64_t room) {
  Placer placer = {joins};
  begin_placing(&placer, room);
  if (joins->function->blocks.count == 1) return;
  placer.frontiers = find_frontiers(joins);
  if (place_all(&placer)) return;
  begin_placing(&placer, room);
  place_what_fits(&placer);
}
