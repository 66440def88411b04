/* Order matters if one invocation wrote what another read or wrote, with no workgroup barrier between. Atomics count
 * too, so this is wider than a data race. */
#include "run/order.h"

#include "run/seams.h"

enum { ORDER_WRITTEN = 1, ORDER_MANY = 2, ORDER_FLAG_BITS = 2 };

typedef struct OrderWatch {
  Observer observer;
  Map users; /* from a byte or cell between two barriers to its first user and the flags */
  uint32_t barriers;
  bool matters;
} OrderWatch;

static void note_user(Observer *observer, Machine *machine, const MemoryAccess *access) {
  OrderWatch *watch = (OrderWatch *)observer;
  Cell pointer = access->pointer;
  if (pointer.region == REGION_OWN || region_of(machine, pointer)->holding & HELD_BY_INVOCATION) return;
  uint32_t self = (machine->self->number + 1) << ORDER_FLAG_BITS;
  for (uint64_t at = pointer.bits; at != pointer.bits + access->size; at++) {
    uint64_t key = hash_mix(hash_mix(map_key(pointer.region, watch->barriers), 1), at);
    uint32_t users = map_get(&watch->users, key);
    if (!users) spend(machine, 1);
    if (users >> ORDER_FLAG_BITS != self >> ORDER_FLAG_BITS) users |= users ? ORDER_MANY : self;
    if (access->writes) users |= ORDER_WRITTEN;
    watch->matters |= users & ORDER_WRITTEN && users & ORDER_MANY;
    map_put(machine->arena, &watch->users, key, users);
  }
}

static void count_barrier(Observer *observer, Machine *machine) {
  (void)machine;
  ((OrderWatch *)observer)->barriers++;
}

bool depends_on_order(Job *job, Arena *arena, const Index *index, const Inst *entry, Trial trial) {
  OrderWatch watch = {{.access = note_user, .release = count_barrier}};
  trial.observer = &watch.observer;
  trial.step_budget *= 4;
  return run_entry_point(job, arena, index, entry, trial).ending != RUN_FINISHED || watch.matters;
}
