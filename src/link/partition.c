#include "link/partition.h"

/* A run of `members`, of which the first `marked` are about to be split off. */
typedef struct Class {
  uint32_t first, count, marked;
} Class;

typedef struct Partition {
  Arena *arena;
  uint32_t *class_of, *members, *position;
  Class *classes;
  uint32_t class_count;
  Words touched;
} Partition;

static void place(Partition *partition, uint32_t node, uint32_t position) {
  partition->members[position] = node;
  partition->position[node] = position;
}

static void group_by_class(Partition *partition, uint32_t node_count) {
  for (uint32_t node = 0; node < node_count; node++) {
    partition->classes[partition->class_of[node]].count++;
    partition->class_count = MAX(partition->class_count, partition->class_of[node] + 1);
  }
  for (uint32_t number = 0, end = 0; number < partition->class_count; number++)
    partition->classes[number].first = end += partition->classes[number].count;
  for (uint32_t node = 0; node < node_count; node++)
    place(partition, node, --partition->classes[partition->class_of[node]].first);
}

static void mark(Partition *partition, uint32_t node) {
  Class *class = &partition->classes[partition->class_of[node]];
  if (!class->marked) vec_push(partition->arena, partition->touched, partition->class_of[node]);
  uint32_t front = class->first + class->marked++;
  place(partition, partition->members[front], partition->position[node]);
  place(partition, node, front);
}

/* The smaller part becomes the new class, so a node is looked at again only when its class has halved. */
static void split(Partition *partition, Class *class) {
  Class marked = {class->first, class->marked}, rest = {class->first + class->marked, class->count - class->marked};
  class->marked = 0;
  if (!rest.count) return;
  Class smaller = marked.count < rest.count ? marked : rest;
  *class = marked.count < rest.count ? rest : marked;
  for (uint32_t i = 0; i < smaller.count; i++)
    partition->class_of[partition->members[smaller.first + i]] = partition->class_count;
  partition->classes[partition->class_count++] = smaller;
}

void refine_classes(Arena *arena, uint32_t *class_of, uint32_t node_count, const GraphEdge *edges,
                    uint32_t edge_count) {
  Partition partition = {arena, class_of, arena_array(arena, uint32_t, node_count),
                         arena_array(arena, uint32_t, node_count), arena_zeroed_array(arena, Class, node_count)};
  group_by_class(&partition, node_count);
  /* Lists of edges, by their number from 1: those into each node, and those of each slot into one class. */
  uint32_t *first_into = arena_zeroed_array(arena, uint32_t, node_count), slot_count = 0;
  uint32_t *next_into = arena_array(arena, uint32_t, edge_count + 1);
  for (uint32_t edge = 1; edge <= edge_count; edge++) {
    next_into[edge] = first_into[edges[edge - 1].to];
    first_into[edges[edge - 1].to] = edge;
    slot_count = MAX(slot_count, edges[edge - 1].slot + 1);
  }
  uint32_t *first_of_slot = arena_zeroed_array(arena, uint32_t, slot_count);
  uint32_t *next_of_slot = arena_array(arena, uint32_t, edge_count + 1);
  Words slots = {0};
  for (uint32_t number = 0; number < partition.class_count; number++) {
    Class splitter = partition.classes[number];
    for (uint32_t i = 0; i < splitter.count; i++) {
      for (uint32_t edge = first_into[partition.members[splitter.first + i]]; edge; edge = next_into[edge]) {
        uint32_t slot = edges[edge - 1].slot;
        if (!first_of_slot[slot]) vec_push(arena, slots, slot);
        next_of_slot[edge] = first_of_slot[slot];
        first_of_slot[slot] = edge;
      }
    }
    while (slots.count) {
      uint32_t slot = vec_pop(slots);
      for (uint32_t edge = first_of_slot[slot]; edge; edge = next_of_slot[edge]) mark(&partition, edges[edge - 1].from);
      first_of_slot[slot] = 0;
      while (partition.touched.count) split(&partition, &partition.classes[vec_pop(partition.touched)]);
    }
  }
}
