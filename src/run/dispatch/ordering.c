#include "run/dispatch/ordering.h"

Synchronization synchronization_at(const Ordering *ordering, Machine *machine, const Inst *inst, uint32_t at) {
  uint64_t scope = scalar_operand(machine, inst, at).bits, semantics = scalar_operand(machine, inst, at + 1).bits;
  Synchronization made = {scope == ScopeInvocation || scope == ScopeShaderCallKHR ? REACH_INVOCATION
                          : scope == ScopeSubgroup                                ? REACH_SUBGROUP
                          : scope == ScopeWorkgroup                               ? REACH_WORKGROUP
                                                                                  : REACH_DEVICE};
  if (semantics & MemorySemanticsWorkgroupMemory) made.classes |= 1 << MEMORY_SHARED;
  if (semantics &
      (MemorySemanticsUniformMemory | MemorySemanticsCrossWorkgroupMemory | MemorySemanticsAtomicCounterMemory))
    made.classes |= 1 << MEMORY_BUFFER;
  if (semantics & MemorySemanticsImageMemory) made.classes |= 1 << MEMORY_IMAGE;
  bool does_both = semantics & (MemorySemanticsAcquireRelease | MemorySemanticsSequentiallyConsistent);
  /* Early compilers gave their barriers classes, but no order. */
  if (!ordering->follows_vulkan && !is_atomic_opcode(inst->opcode))
    does_both |= !(semantics & (MemorySemanticsAcquire | MemorySemanticsRelease));
  made.acquires = does_both || semantics & MemorySemanticsAcquire;
  made.releases = does_both || semantics & MemorySemanticsRelease;
  return made;
}

Reach reach_between(const Machine *machine, uint32_t serial, uint32_t other) {
  uint32_t size = machine->launch.batch_size, lanes = machine->launch.subgroup_size;
  if (serial / size != other / size) return REACH_DEVICE;
  return serial == other                                 ? REACH_INVOCATION
         : serial % size / lanes == other % size / lanes ? REACH_SUBGROUP
                                                         : REACH_WORKGROUP;
}

void begin_ordering(Ordering *ordering, Machine *machine) {
  if (!ordering->invocations)
    ordering->invocations = arena_array(machine->arena, InvocationOrder, machine->launch.batch_size);
  memset(ordering->invocations, 0, machine->launch.batch_size * sizeof *ordering->invocations);
  if (!ordering->crosses_batches) ordering->facts.count = 0;
  if (!ordering->facts.count) vec_push(machine->arena, ordering->facts, (OrderFact){0});
  ordering->now++;
}

static InvocationOrder *order_of(const Ordering *ordering, const Invocation *invocation) {
  return &ordering->invocations[invocation->number];
}

static uint32_t add_fact(Ordering *ordering, Machine *machine, OrderFact fact) {
  spend(machine, 1);
  vec_push(machine->arena, ordering->facts, fact);
  return ordering->facts.count - 1;
}

static uint32_t join_facts(Ordering *ordering, Machine *machine, uint32_t a, uint32_t b) {
  const OrderFact *facts = ordering->facts.items;
  if (!b || a == b || facts[a].more[0] == b || facts[a].more[1] == b) return a;
  if (!a || facts[b].more[0] == a || facts[b].more[1] == a) return b;
  return add_fact(ordering, machine, (OrderFact){0, 0, MAX(facts[a].time, facts[b].time), {a, b}});
}

/* No fact leads to a later one, so the search stops at those that are older than the access. */
bool happened_before(Ordering *ordering, Machine *machine, MemoryClass memory, uint32_t serial, uint32_t time) {
  Reach reach = reach_between(machine, serial, serial_of(machine, machine->self));
  if (reach == REACH_INVOCATION) return true;
  if (reach == REACH_DEVICE && !ordering->crosses_batches) return false;
  ordering->visits++;
  ordering->stack.count = 0;
  vec_push(machine->arena, ordering->stack, order_of(ordering, machine->self)->known[memory]);
  while (ordering->stack.count) {
    OrderFact *fact = &ordering->facts.items[vec_pop(ordering->stack)];
    if (fact->time < time || fact->visit == ordering->visits) continue;
    if (serial - fact->first < fact->count) return true;
    fact->visit = ordering->visits;
    words_append(machine->arena, &ordering->stack, fact->more, 2);
  }
  return false;
}

/* ---- Fences and atomics ---- */

static void acquire_from(Ordering *ordering, Machine *machine, InvocationOrder *order, Synchronization how,
                         const Releases *from) {
  for (uint32_t memory = 0; memory < MEMORY_CLASSES && how.acquires; memory++)
    for (uint32_t reach = REACH_SUBGROUP; reach <= how.reach && how.classes >> memory & 1; reach++)
      order->known[memory] = join_facts(ordering, machine, order->known[memory], from->facts[memory][reach]);
}

static void release_into(Ordering *ordering, Machine *machine, Synchronization how, Releases *into) {
  for (uint32_t memory = 0; memory < MEMORY_CLASSES && how.releases; memory++) {
    if (!(how.classes >> memory & 1)) continue;
    OrderFact all = {
        serial_of(machine, machine->self), 1, ordering->now, {order_of(ordering, machine->self)->known[memory]}};
    uint32_t fact = add_fact(ordering, machine, all);
    for (uint32_t reach = REACH_SUBGROUP; reach <= how.reach; reach++) into->facts[memory][reach] = fact;
  }
  ordering->now += how.releases;
}

void order_fence(Ordering *ordering, Machine *machine, Synchronization fence) {
  InvocationOrder *order = order_of(ordering, machine->self);
  acquire_from(ordering, machine, order, fence, &order->seen);
  release_into(ordering, machine, fence, &order->released);
}

void order_atomic_read(Ordering *ordering, Machine *machine, Synchronization atomic, const AtomicOrder *location) {
  InvocationOrder *order = order_of(ordering, machine->self);
  Reach needed = MAX(reach_between(machine, location->writer, serial_of(machine, machine->self)), REACH_SUBGROUP);
  Releases visible = {{{0}}};
  for (uint32_t memory = 0; memory < MEMORY_CLASSES; memory++) {
    for (uint32_t reach = needed; reach < REACHES; reach++) {
      uint32_t fact = visible.facts[memory][reach] = location->releases.facts[memory][reach],
               *seen = &order->seen.facts[memory][reach];
      *seen = join_facts(ordering, machine, *seen, fact);
    }
  }
  acquire_from(ordering, machine, order, atomic, &visible);
}

void order_atomic_write(Ordering *ordering, Machine *machine, Synchronization atomic, AtomicOrder *location,
                        bool has_read) {
  uint32_t serial = serial_of(machine, machine->self);
  Reach kept = has_read ? reach_between(machine, location->writer, serial) : REACHES;
  Releases given = order_of(ordering, machine->self)->released;
  release_into(ordering, machine, atomic, &given);
  for (uint32_t memory = 0; memory < MEMORY_CLASSES; memory++) {
    for (uint32_t reach = REACH_SUBGROUP; reach < REACHES; reach++) {
      uint32_t *fact = &location->releases.facts[memory][reach];
      *fact = join_facts(ordering, machine, reach >= kept ? *fact : 0, given.facts[memory][reach]);
      ordering->crosses_batches |= reach == REACH_DEVICE && *fact;
    }
  }
  location->writer = serial;
}

/* ---- Barriers ---- */

typedef struct Meeting {
  const Invocation *first;
  uint32_t count;
  uint64_t lanes; /* all of them, for a workgroup */
  Reach reach;
} Meeting;

static bool attends(const Meeting *meeting, uint32_t at) {
  return meeting->first[at].state != STATE_DONE && (meeting->lanes == UINT64_MAX || meeting->lanes >> at & 1);
}

/* Those that have released all that they did stand as one fact, so that a barrier costs the same for any number. */
static uint32_t pool_releases(Ordering *ordering, Machine *machine, const Meeting *meeting, uint32_t memory,
                              bool barrier_releases) {
  uint32_t pooled = 0, run = 0, joined = 0;
  for (uint32_t at = 0; at <= meeting->count; at++) {
    const InvocationOrder *order =
        at < meeting->count && attends(meeting, at) ? order_of(ordering, &meeting->first[at]) : NULL;
    uint32_t released = order ? order->released.facts[memory][meeting->reach] : 0;
    bool is_whole =
        order && (barrier_releases || (released && ordering->facts.items[released].time >= order->last_access[memory]));
    uint32_t behind = !is_whole          ? released
                      : barrier_releases ? order->known[memory]
                                         : ordering->facts.items[released].more[0];
    if (behind != joined) pooled = join_facts(ordering, machine, pooled, behind);
    joined = behind;
    if (!is_whole && run)
      pooled = add_fact(ordering, machine,
                        (OrderFact){serial_of(machine, &meeting->first[at - run]), run, ordering->now, {pooled}});
    run = is_whole ? run + 1 : 0;
  }
  return pooled;
}

/* In GLSL's model a fence before the barrier is enough. Vulkan's wants another after it, unless the barrier acquires.
 */
static void hold_meeting(Ordering *ordering, Machine *machine, const Meeting *meeting, Synchronization barrier) {
  for (uint32_t memory = 0; memory < MEMORY_CLASSES; memory++) {
    bool covers = barrier.classes >> memory & 1 && barrier.reach >= meeting->reach;
    uint32_t pooled = pool_releases(ordering, machine, meeting, memory, covers && barrier.releases), before = 0,
             after = pooled;
    for (uint32_t at = 0; at < meeting->count && pooled; at++) {
      if (!attends(meeting, at)) continue;
      InvocationOrder *order = order_of(ordering, &meeting->first[at]);
      bool acquires = (covers && barrier.acquires) || !ordering->follows_vulkan;
      uint32_t *fact = acquires ? &order->known[memory] : &order->seen.facts[memory][meeting->reach];
      if (*fact != before)
        after = acquires && covers && barrier.releases ? pooled : join_facts(ordering, machine, *fact, pooled);
      before = *fact;
      *fact = after;
    }
  }
  ordering->now++;
}

void order_barrier(Ordering *ordering, Machine *machine, Synchronization barrier, const Invocation *first,
                   uint32_t count, uint64_t lanes) {
  Invocation *self = machine->self;
  uint32_t size = machine->launch.subgroup_size;
  Meeting meeting = {first, count, lanes, count <= size ? REACH_SUBGROUP : REACH_WORKGROUP};
  /* It is a fence too, toward the atomics around it. */
  for (uint32_t at = 0; at < count; at++)
    if (attends(&meeting, at))
      acquire_from(ordering, machine, order_of(ordering, &first[at]), barrier, &order_of(ordering, &first[at])->seen);
  for (uint32_t at = 0; at < count && barrier.reach < meeting.reach; at += size)
    hold_meeting(ordering, machine, &(Meeting){first + at, MIN(count - at, size), UINT64_MAX, REACH_SUBGROUP}, barrier);
  hold_meeting(ordering, machine, &meeting, barrier);
  for (uint32_t at = 0; at < count && barrier.releases; at++) {
    machine->self = &machine->invocations[first[at].number];
    if (attends(&meeting, at)) release_into(ordering, machine, barrier, &order_of(ordering, machine->self)->released);
  }
  machine->self = self;
}
