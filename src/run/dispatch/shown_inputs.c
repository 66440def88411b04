/* Shows each part of a buffer or storage image the first time that the shader reads it, unless it wrote it before. */
#include "run/dispatch/dispatcher.h"

typedef struct InputWatch {
  Observer observer;
  Map seen;
} InputWatch;

static bool is_first_sight(InputWatch *watch, Machine *machine, Cell pointer, uint32_t as_whole) {
  uint64_t key = hash_mix(hash_mix(map_key(pointer.region, as_whole), 1), pointer.bits);
  if (map_get(&watch->seen, key)) return false;
  map_put(machine->arena, &watch->seen, key, 1);
  return true;
}

static void show_if_new(Observer *observer, Machine *machine, const MemoryAccess *access) {
  InputWatch *watch = (InputWatch *)observer;
  Dispatcher *dispatcher = dispatcher_of(machine);
  Cell pointer = access->pointer, cells[EVAL_MAX_LANES];
  if (!is_in_bytes(pointer) || region_of(machine, pointer)->holding & HELD_UNSEEN) return;
  if (region_of(machine, pointer)->texture) pointer.bits -= pointer.bits % TEXEL_PITCH;
  if (!is_first_sight(watch, machine, pointer, false) || access->writes) return;
  if (region_of(machine, pointer)->texture) {
    show_texel(dispatcher, SPRY_EVENT_INPUT, pointer.region, pointer.bits / TEXEL_PITCH);
    return;
  }
  dispatcher->name.count = 0;
  NamedPart part = name_pointee(&dispatcher->name, dispatcher, pointer, NULL);
  Value value = {cells, part.type ? part.type : access->type};
  if (!value.type->inst || !is_first_sight(watch, machine, part.pointer, true)) return;
  peek_cells(machine, part.pointer, value);
  show_value(dispatcher, SPRY_EVENT_INPUT, value, "");
}

void watch_inputs(Dispatcher *dispatcher) {
  InputWatch *watch = arena_new(dispatcher->machine.arena, InputWatch);
  watch->observer.access = show_if_new;
  add_observer(&dispatcher->machine, &watch->observer);
}
