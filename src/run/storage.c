/* Memory that is addressed in bytes. Outside a window only what is written is kept, so a buffer can be of any size. */
#include "run/machine.h"

enum { TAG_SIZE = 15, TAG_FLOAT = 16, TAG_UNDEFINED = 32, TAG_FIRST = 64, TAG_GIVEN = 128, TAG_MARKS_SHIFT = 8 };

uint32_t region_at(Machine *machine, HostPlace place) {
  uint64_t key = hash_place(0, place);
  for (uint32_t found; (found = map_get(&machine->region_numbers, key)); key++)
    if (!compare_places(&machine->regions.items[found].place, &place)) return found;
  map_put(machine->arena, &machine->region_numbers, key, machine->regions.count);
  vec_push(machine->arena, machine->regions, (Region){place, UINT64_MAX});
  return machine->regions.count - 1;
}

/* ---- Windows ---- */

Window *window_at(const Region *region, uint64_t offset, uint32_t size) {
  for (Window *window = region->windows; window; window = window->next)
    if (offset - window->start < window->size && size <= window->size - (offset - window->start)) return window;
  return NULL;
}

void note_window_write(Machine *machine, Window *window, uint64_t at, uint32_t size, bool undefined) {
  if (!machine->self) return;
  if (!window->written) window->written = bits_new(machine->arena, window->size);
  if (undefined && !window->undefined) window->undefined = bits_new(machine->arena, window->size);
  for (uint32_t byte = (uint32_t)at; byte < at + size; byte++) {
    bits_add(window->written, byte);
    if (undefined)
      bits_add(window->undefined, byte);
    else if (window->undefined)
      bits_remove(window->undefined, byte);
  }
}

static Scalar read_window(const Window *window, uint64_t at, uint32_t kind, uint32_t width) {
  Scalar value = {0, (uint8_t)kind, (uint8_t)width};
  memcpy(&value.bits, window->bytes + at, width / 8);
  for (uint32_t i = 0; window->undefined && i < width / 8; i++)
    value.undefined |= bits_has(window->undefined, (uint32_t)at + i);
  return value;
}

/* ---- Granules ---- */

/* Which of a region's copies machine->self sees. What the host never sees is used again by the next batch. */
static uint32_t owner_of(const Machine *machine, uint32_t holding) {
  if (!(holding & (HELD_BY_INVOCATION | HELD_BY_BATCH))) return 0;
  if (holding & HELD_UNSEEN) return holding & HELD_BY_INVOCATION && machine->self ? machine->self->number : 0;
  if (!machine->self) return ABSENT; /* what the host gives holds for every copy */
  return holding & HELD_BY_INVOCATION ? serial_of(machine, machine->self) : machine->launch.batch;
}

/* NULL if it was never written to, unless it is to be made. */
static Granule *granule_at(Machine *machine, Cell pointer, uint32_t owner, bool makes) {
  uint64_t offset = pointer.bits - pointer.bits % 8,
           key = hash_mix(hash_mix(offset, 1), map_key(pointer.region, owner));
  uint32_t holding = region_of(machine, pointer)->holding;
  uint32_t batch = holding & HELD_UNSEEN && holding != HELD_UNSEEN ? machine->launch.batch : 0;
  for (uint32_t found; (found = map_get(&machine->granule_numbers, key)); key++) {
    Granule *granule = &machine->granules.items[found - 1];
    if (granule->region != pointer.region || granule->offset != offset || granule->owner != owner) continue;
    if (granule->batch != batch) *granule = (Granule){offset, pointer.region, owner, batch};
    return granule;
  }
  if (!makes) return NULL;
  spend(machine, 4);
  vec_push(machine->arena, machine->granules, (Granule){offset, pointer.region, owner, batch});
  map_put(machine->arena, &machine->granule_numbers, key, machine->granules.count);
  return &vec_last(machine->granules);
}

/* Lays what has been written over the value, and returns how many bytes that was. */
static uint32_t overlay_written(Machine *machine, Cell pointer, uint32_t owner, Scalar *value) {
  const Granule *granule = NULL;
  uint32_t count = 0;
  for (uint32_t i = 0; i < value->width / 8u; i++, pointer.bits++) {
    uint32_t at = pointer.bits % 8;
    if (!i || !at) granule = granule_at(machine, pointer, owner, false);
    if (!granule || !granule->tags[at]) continue;
    value->bits = (value->bits & ~((uint64_t)0xFF << 8 * i)) | (uint64_t)granule->bytes[at] << 8 * i;
    value->undefined |= (granule->tags[at] & TAG_UNDEFINED) != 0;
    value->marks |= (uint8_t)(granule->tags[at] >> TAG_MARKS_SHIFT);
    count++;
  }
  return count;
}

Scalar read_bytes(Machine *machine, Cell pointer, uint32_t kind, uint32_t width) {
  const Region *region = region_of(machine, pointer);
  const Window *window = window_at(region, pointer.bits, width / 8);
  if (window) return read_window(window, pointer.bits - window->start, kind, width);
  uint32_t owner = owner_of(machine, region->holding);
  Scalar value = {0, (uint8_t)kind, (uint8_t)width};
  HostPlace place = region->place;
  place.group += owner;
  place.offset = pointer.bits;
  if (!(region->holding & HELD_UNSEEN)) value = seeded_scalar(&machine->trial, place, kind, width);
  if (region->holding && !(region->holding & HELD_UNSEEN)) overlay_written(machine, pointer, ABSENT, &value);
  if (overlay_written(machine, pointer, owner, &value) < width / 8 && region->holding & HELD_UNSEEN)
    value.undefined = true;
  return value;
}

void write_bytes(Machine *machine, Cell pointer, Scalar value) {
  const Region *region = region_of(machine, pointer);
  Window *window = window_at(region, pointer.bits, value.width / 8u);
  if (window) {
    note_window_write(machine, window, pointer.bits - window->start, value.width / 8u, value.undefined);
    memcpy(window->bytes + (pointer.bits - window->start), &value.bits, value.width / 8u);
    return;
  }
  uint32_t tag = value.width / 8u | (value.kind == EVAL_FLOAT ? TAG_FLOAT : 0) | (value.undefined ? TAG_UNDEFINED : 0);
  tag |= (uint32_t)value.marks << TAG_MARKS_SHIFT | (machine->self ? 0 : TAG_GIVEN);
  uint32_t owner = owner_of(machine, region->holding);
  Granule *granule = NULL;
  for (uint32_t i = 0; i < value.width / 8u; i++, pointer.bits++) {
    uint32_t at = pointer.bits % 8;
    if (!i || !at) granule = granule_at(machine, pointer, owner, true);
    granule->bytes[at] = (uint8_t)(value.bits >> 8 * i);
    granule->tags[at] = (uint16_t)(i ? tag : tag | TAG_FIRST);
  }
}

/* What is left of a scalar that was partly overwritten, or that straddles two granules, counts as single bytes. */
static uint32_t whole_size(const Granule *granule, uint32_t at) {
  uint32_t tag = granule->tags[at], size = tag & TAG_SIZE;
  if (!(tag & TAG_FIRST) || at + size > 8) return 1;
  for (uint32_t i = 1; i < size; i++)
    if (granule->tags[at + i] != (tag ^ TAG_FIRST)) return 1;
  return size;
}

void visit_written(Machine *machine, void (*visit)(Machine *machine, const Written *written)) {
  vec_each (Granule, granule, machine->granules) {
    if (machine->regions.items[granule->region].holding & HELD_UNSEEN) continue;
    for (uint32_t at = 0, size; at < 8; at += size) {
      size = whole_size(granule, at);
      uint32_t tag = granule->tags[at];
      if (!tag || tag & TAG_GIVEN) continue;
      Scalar value = {0, tag & TAG_FLOAT && size > 1 ? EVAL_FLOAT : EVAL_INT, (uint8_t)(size * 8),
                      (tag & TAG_UNDEFINED) != 0, (uint8_t)(tag >> TAG_MARKS_SHIFT)};
      memcpy(&value.bits, granule->bytes + at, size);
      visit(machine, &(Written){granule->region, granule->owner, granule->offset + at, value});
    }
  }
}
