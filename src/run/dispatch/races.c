/* Finds data races: two accesses to one location by different invocations, at least one a write, that are not both
 * atomic in scopes that hold each other, and of which neither happens before the other. That does not depend on the
 * order in which they ran here.
 *
 * A location remembers a few reads and a few writes. An access takes the place of one that happened before it, so those
 * that are left are the ones that a later access is least likely to be ordered with. */
#include "run/dispatch/checker.h"
#include "run/dispatch/ordering.h"

enum { REMEMBERED = 3 };

typedef struct PastAccess {
  Site site;
  uint32_t time : 30; /* 0 where there is none */
  uint32_t reach : 2; /* of an atomic; any other reaches only its own invocation */
} PastAccess;

typedef struct Location {
  PastAccess past[2][REMEMBERED]; /* reads, then writes */
  uint32_t atomics;               /* 1 + its position */
} Location;

typedef struct RaceWatch {
  Observer observer;
  Checker *checker;
  Ordering ordering;
  Vec(Location) locations;
  Vec(AtomicOrder) atomics;
  Map location_numbers;
  uint32_t grain;    /* the bytes of the narrowest number in the module */
  uint64_t *outputs; /* the workgroup's cells that are outputs, which the stage's own rules order */
} RaceWatch;

/* MEMORY_CLASSES for memory that cannot race. */
static MemoryClass class_of_memory(const RaceWatch *watch, Machine *machine, Cell pointer) {
  if (pointer.region == REGION_WORKGROUP)
    return bits_has(watch->outputs, (uint32_t)pointer.bits) ? MEMORY_CLASSES : MEMORY_SHARED;
  const Region *region = region_of(machine, pointer);
  if (pointer.region == REGION_OWN || region->holding & HELD_BY_INVOCATION ||
      region->place.space == SPACE_PUSH_CONSTANT)
    return MEMORY_CLASSES;
  return region->holding & HELD_BY_BATCH      ? MEMORY_SHARED
         : region->place.space == SPACE_IMAGE ? MEMORY_IMAGE
                                              : MEMORY_BUFFER;
}

static Location *location_at(RaceWatch *watch, Machine *machine, uint32_t region, uint64_t unit) {
  uint64_t key = hash_mix(hash_mix(region, 1), unit);
  if (!map_get(&watch->location_numbers, key)) {
    vec_push(machine->arena, watch->locations, (Location){0});
    map_put(machine->arena, &watch->location_numbers, key, watch->locations.count);
  }
  return &watch->locations.items[map_get(&watch->location_numbers, key) - 1];
}

static const char *race_hint(const Machine *machine, MemoryClass memory, PastAccess earlier, PastAccess later) {
  if (earlier.reach && later.reach) return "the scope of an atomic must hold both invocations";
  if (!stage_has_workgroups(stage_of(machine)) ||
      reach_between(machine, earlier.site.serial, later.site.serial) == REACH_DEVICE)
    return "no barrier joins these two; use atomics, or give each its own element";
  return memory == MEMORY_SHARED
             ? "put a barrier between them, or make both atomic"
             : "put a barrier between them that covers this memory, as groupMemoryBarrier() and then barrier() do";
}

static const char *access_verb(PastAccess access, bool writes) {
  return access.reach ? (writes ? "atomically writes" : "atomically reads") : writes ? "writes" : "reads";
}

static void report_race(RaceWatch *watch, Machine *machine, const MemoryAccess *access, PastAccess earlier, bool wrote,
                        PastAccess later) {
  Checker *checker = watch->checker;
  uint32_t low = MIN(earlier.site.inst, later.site.inst), high = MAX(earlier.site.inst, later.site.inst);
  if (!begin_finding(checker, high, ABSENT / 2 + low)) return;
  if (!wrote) withdraw_undefined(checker, earlier.site.inst);
  const char *first = invocation_name(checker->dispatcher, earlier.site.serial);
  report_site(
      checker, SPRY_SEVERITY_ERROR, later.site,
      race_hint(machine, class_of_memory(watch, machine, access->pointer), earlier, later),
      "data race: %s %s %s, and %s %s it, in no order", invocation_name(checker->dispatcher, later.site.serial),
      access_verb(later, access->writes),
      quoted_pointee(checker, access->pointer, access->size == 1 || is_in_bytes(access->pointer) ? access->type : NULL),
      first, access_verb(earlier, wrote));
  report_site(checker, SPRY_SEVERITY_NOTE, earlier.site, NULL, "%s %s it here", first, access_verb(earlier, wrote));
}

static void meet_past_accesses(RaceWatch *watch, Machine *machine, const MemoryAccess *access, MemoryClass memory,
                               Location *location, PastAccess now) {
  PastAccess *replaced = NULL;
  for (uint32_t wrote = 0; wrote < 2; wrote++) {
    for (PastAccess *past = location->past[wrote]; past < location->past[wrote] + REMEMBERED; past++) {
      Reach apart = past->time ? reach_between(machine, past->site.serial, now.site.serial) : REACH_INVOCATION;
      if (memory == MEMORY_SHARED && apart == REACH_DEVICE) past->time = 0; /* that was another workgroup's memory */
      bool may_race = past->time && (wrote || access->writes) && apart > MIN(past->reach, now.reach);
      bool may_replace = wrote == access->writes && !replaced && (!past->time || past->reach >= now.reach);
      if (!may_race && !may_replace) continue;
      bool is_ordered =
          !past->time || happened_before(&watch->ordering, machine, memory, past->site.serial, past->time);
      if (may_race && !is_ordered) report_race(watch, machine, access, *past, wrote, now);
      if (may_replace && is_ordered) replaced = past;
    }
  }
  *(replaced ? replaced : &location->past[access->writes][REMEMBERED - 1]) = now;
}

static void hand_on_atomically(RaceWatch *watch, Machine *machine, Location *location, Synchronization atomic,
                               bool writes) {
  if (!location->atomics) {
    vec_push(machine->arena, watch->atomics, (AtomicOrder){0});
    location->atomics = watch->atomics.count;
  }
  AtomicOrder *order = &watch->atomics.items[location->atomics - 1];
  if (writes)
    order_atomic_write(&watch->ordering, machine, atomic, order, machine->current->id != 0);
  else
    order_atomic_read(&watch->ordering, machine, atomic, order);
}

static void check_for_race(Observer *observer, Machine *machine, const MemoryAccess *access) {
  RaceWatch *watch = (RaceWatch *)observer;
  MemoryClass memory = access->size ? class_of_memory(watch, machine, access->pointer) : MEMORY_CLASSES;
  if (memory == MEMORY_CLASSES || machine->self->discarded) return;
  const Inst *inst = machine->current;
  bool is_atomic = is_atomic_opcode(inst->opcode);
  Synchronization atomic =
      is_atomic ? synchronization_at(&watch->ordering, machine, inst, inst->id ? 4 : 2) : (Synchronization){0};
  atomic.classes |= 1u << memory;
  PastAccess now = {site_here(watch->checker, machine), watch->ordering.now, atomic.reach};
  watch->ordering.invocations[machine->self->number].last_access[memory] = now.time;
  uint32_t grain = is_in_bytes(access->pointer) ? watch->grain : 1;
  MemoryAccess part = *access;
  for (uint32_t done = 0; done < access->size; done += grain) {
    if (!is_in_bytes(part.pointer)) part.pointer.bits = access->pointer.bits + done;
    meet_past_accesses(watch, machine, &part, memory,
                       location_at(watch, machine, part.pointer.region, (access->pointer.bits + done) / grain), now);
  }
  if (is_atomic)
    hand_on_atomically(watch, machine, location_at(watch, machine, part.pointer.region, access->pointer.bits / grain),
                       atomic, access->writes);
}

/* An interlock is taken as one lock for all the pixels. */
static void order_step(Observer *observer, Machine *machine, const Inst *inst) {
  Ordering *ordering = &((RaceWatch *)observer)->ordering;
  Synchronization whole = {REACH_DEVICE, (1 << MEMORY_CLASSES) - 1, true, true};
  if (inst->opcode == OpMemoryBarrier) order_fence(ordering, machine, synchronization_at(ordering, machine, inst, 1));
  if (inst->opcode == OpBeginInvocationInterlockEXT) order_atomic_read(ordering, machine, whole, &ordering->interlock);
  if (inst->opcode == OpEndInvocationInterlockEXT)
    order_atomic_write(ordering, machine, whole, &ordering->interlock, true);
}

static void order_subgroup(Observer *observer, Machine *machine, Tangle tangle) {
  Ordering *ordering = &((RaceWatch *)observer)->ordering;
  if (machine->current->opcode != OpControlBarrier) return;
  order_barrier(ordering, machine, synchronization_at(ordering, machine, machine->current, 2), tangle.subgroup,
                floor_log2(tangle.lanes) + 1, tangle.lanes);
}

static void order_workgroup(Observer *observer, Machine *machine) {
  Ordering *ordering = &((RaceWatch *)observer)->ordering;
  order_barrier(ordering, machine, synchronization_at(ordering, machine, machine->current, 2), machine->invocations,
                machine->launch.count, UINT64_MAX);
}

static void begin_watched_batch(Observer *observer, Machine *machine) {
  begin_ordering(&((RaceWatch *)observer)->ordering, machine);
}

void watch_races(Checker *checker) {
  Machine *machine = &checker->dispatcher->machine;
  RaceWatch *watch = arena_new(machine->arena, RaceWatch);
  *watch = (RaceWatch){
      {begin_watched_batch, order_step, .access = check_for_race, .gather = order_subgroup, .release = order_workgroup},
      checker,
      .grain = machine->address_width ? 1 : 4,
      .outputs = bits_new(machine->arena, machine->workgroup_cells)};
  for (const Inst *inst = machine->index->insts; inst < machine->index->insts + machine->index->inst_count; inst++) {
    if (inst->opcode == OpMemoryModel) watch->ordering.follows_vulkan = inst->words[2] == MemoryModelVulkan;
    if (inst->opcode == OpTypeInt || inst->opcode == OpTypeFloat)
      watch->grain = MIN(watch->grain, MAX(inst->words[2] / 8, 1));
  }
  vec_each (Variable, variable, machine->variables)
    for (uint32_t i = 0; variable->storage == StorageClassOutput && variable->pointer.region == REGION_WORKGROUP &&
                         i < variable->type->cells;
         i++)
      bits_add(watch->outputs, (uint32_t)variable->pointer.bits + i);
  add_observer(machine, &watch->observer);
}
