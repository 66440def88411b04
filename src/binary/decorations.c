#include "binary/decorations.h"

static inline void prepend_decoration(Decorated *all, uint32_t *list, uint32_t place) {
  uint32_t next = all[place].next = *list;
  all[place].kinds_from_here = decoration_bit(all[place].kind) | (next ? all[next - 1].kinds_from_here : 0);
  *list = place + 1;
}

/* `first_link` starts the group's own list. */
static void copy_group_to_targets(Decorations *decorations, Arena *arena, const Index *index, const Inst *inst,
                                  uint32_t first_link) {
  uint32_t step = inst->opcode == OpGroupMemberDecorate ? 2 : 1;
  for (uint32_t at = 2; at < inst->word_count; at += step) {
    for (uint32_t link = first_link; link; link = decorations->all.items[link - 1].next) {
      if (decorations->all.count / MAX_DECORATIONS_PER_WORD >= index->word_count) {
        decorations->overflow = inst;
        return;
      }
      Decorated copy = decorations->all.items[link - 1];
      copy.target = inst->words[at];
      copy.member = step == 2 ? MIN(inst->words[at + 1], WHOLE_TARGET - 1) : WHOLE_TARGET;
      vec_push(arena, decorations->all, copy);
    }
  }
}

static void flatten_decoration_groups(Decorations *decorations, Arena *arena, const Index *index, const Inst *first,
                                      const Inst *end) {
  Map groups = {0};
  for (uint32_t i = decorations->all.count; i--;) {
    Decorated *decoration = &decorations->all.items[i];
    if (index_def(index, decoration->target)->opcode != OpDecorationGroup) continue;
    decoration->next = map_get(&groups, decoration->target);
    map_put(arena, &groups, decoration->target, i + 1);
  }
  for (const Inst *inst = first; inst < end && !decorations->overflow; inst++)
    if ((inst->opcode == OpGroupDecorate || inst->opcode == OpGroupMemberDecorate) && !inst->unknown)
      copy_group_to_targets(decorations, arena, index, inst, map_get(&groups, inst->words[1]));
  vec_each (Decorated, decoration, decorations->all) decoration->next = 0;
}

/* The start of a struct's run in member_links, which is made on first use. */
static uint32_t member_run_of(Decorations *decorations, Arena *arena, const Inst *type) {
  uint32_t first = map_get(&decorations->first_members, type->id), count = type->word_count - 2u;
  if (first) return first - 1;
  Words *links = &decorations->member_links;
  vec_reserve(arena, *links, count);
  memset(links->items + links->count, 0, count * sizeof *links->items);
  map_put(arena, &decorations->first_members, type->id, links->count + 1);
  links->count += count;
  return links->count - count;
}

/* Backwards, so that each list is in the module's order. */
static void link_decorations(Decorations *decorations, Arena *arena, const Index *index) {
  Decorated *all = decorations->all.items;
  const Inst *last_struct = NULL;
  uint32_t run = 0;
  for (uint32_t i = decorations->all.count; i--;) {
    const Decorated *decoration = &all[i];
    uint32_t place = index_place(index, decoration->target);
    const Inst *target = index->insts - 1 + place;
    if (decoration->member == WHOLE_TARGET) {
      if (place) prepend_decoration(all, &decorations->links[place], i);
    } else if (target->opcode == OpTypeStruct && decoration->member < target->word_count - 2u) {
      if (target != last_struct) run = member_run_of(decorations, arena, target);
      last_struct = target;
      prepend_decoration(all, &decorations->member_links.items[run + decoration->member], i);
    }
  }
}

void decorations_gather(Decorations *decorations, Arena *arena, const Index *index, const Inst *first,
                        const Inst *end) {
  Decorated *all = arena_array(arena, Decorated, end - first), *next = all;
  for (const Inst *inst = first; inst < end; inst++) {
    const uint32_t *words = inst->words;
    uint32_t opcode = inst->unknown ? OpNop : inst->opcode;
    if (opcode == OpDecorate || opcode == OpDecorateId || opcode == OpDecorateString)
      *next++ = (Decorated){inst, words + 3, 0, words[2], words[1], WHOLE_TARGET};
    else if (opcode == OpMemberDecorate || opcode == OpMemberDecorateString || opcode == OpMemberDecorateIdEXT)
      *next++ = (Decorated){inst, words + 4, 0, words[3], words[1], MIN(words[2], WHOLE_TARGET - 1)};
    else
      decorations->has_groups |= opcode == OpDecorationGroup;
  }
  decorations->all.items = all;
  decorations->all.count = (uint32_t)(next - all);
  decorations->all.capacity = (uint32_t)(end - first);
  if (decorations->has_groups) flatten_decoration_groups(decorations, arena, index, first, end);
  link_decorations(decorations, arena, index);
}

const Decorations *decorations_read(Arena *arena, const Index *index) {
  const Inst *first = index->insts, *end = first;
  for (const Inst *inst = first; inst != index->insts + index->inst_count && inst->opcode != OpFunction; inst++) {
    if (opcode_class_of(inst->opcode) != CLASS_ANNOTATION) continue;
    if (first == end) first = inst;
    end = inst + 1;
  }
  Decorations *decorations = arena_array(arena, Decorations, 1);
  *decorations = decorations_none(arena, index);
  decorations_gather(decorations, arena, index, first, end);
  if (decorations->overflow)
    job_fail(arena->job, SPRY_ERROR_LIMIT,
             "decoration groups expand to more than %d decorations for each word of the module",
             MAX_DECORATIONS_PER_WORD);
  return decorations;
}
