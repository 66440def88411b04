/* Finds whether a run's results may depend on the order in which its invocations ran: one of them wrote what another
 * read or wrote, with no workgroup barrier between. Atomics count too, so this is wider than a data race. */
#include "run/machine.h"

enum { ORDER_WRITTEN = 1, ORDER_MANY = 2, ORDER_FLAG_BITS = 2 };

void watch_order(Machine *machine, Cell pointer, uint32_t size, bool writes) {
  if (pointer.region == REGION_OWN || !machine->self) return;
  uint32_t self = (machine->self->number + 1) << ORDER_FLAG_BITS;
  for (uint64_t at = pointer.bits; at != pointer.bits + size; at++) {
    uint64_t key = hash_mix(hash_mix(map_key(pointer.region, machine->barriers), 1), at);
    uint32_t users = map_get(&machine->users, key);
    if (!users) spend(machine, 1);
    if (users >> ORDER_FLAG_BITS != self >> ORDER_FLAG_BITS) users |= users ? ORDER_MANY : self;
    if (writes) users |= ORDER_WRITTEN;
    machine->outcome.depends_on_order |= users & ORDER_WRITTEN && users & ORDER_MANY;
    map_put(machine->arena, &machine->users, key, users);
  }
}
