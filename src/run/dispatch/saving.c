/* Results as raw bytes, or as a picture of four bytes for each pixel. */
#include "run/dispatch/dispatcher.h"

enum { PIXEL_BYTES = 4 };

static const TexelFormat *picture_format(void) { return texel_format_named("rgba8", strlen("rgba8")); }

/* One channel shows as grey. An integer counts up to 255. */
static void paint_pixel(uint8_t *pixel, const double *channels, uint32_t count, bool are_integers) {
  for (uint32_t i = 0; i < PIXEL_BYTES; i++) {
    uint32_t from = count == 1 && i < 3 ? 0 : i;
    set_channel_value(picture_format(), pixel, i, from < count ? channels[from] / (are_integers ? 255 : 1) : i == 3);
  }
}

static void send_bytes(Dispatcher *dispatcher, const Target *target, const void *bytes, uint64_t size,
                       const uint32_t extent[2]) {
  const SprySetting *setting = target->setting;
  send_event(dispatcher, (SpryEvent){SPRY_EVENT_SAVE, setting->target, NULL, setting->text, bytes, (size_t)size,
                                     extent ? extent[0] : 0, extent ? extent[1] : 0});
}

/* ---- The outputs of a stage ---- */

static uint32_t bytes_of_copy(Dispatcher *dispatcher, const Target *target) {
  return target->setting->kind == SPRY_SETTING_PICTURE ? PIXEL_BYTES : packed_bytes(&dispatcher->machine, target->type);
}

static uint8_t *room_for_copies(Dispatcher *dispatcher, BoundSetting *output, uint64_t size) {
  if (size > MAX_GIVEN_BYTES) refuse_setting(dispatcher, output->target.setting, "it is larger than 1 GiB");
  if (size > output->saved.count) {
    vec_reserve(dispatcher->machine.arena, output->saved, size - output->saved.count);
    memset(output->saved.items + output->saved.count, 0, (size_t)size - output->saved.count);
    output->saved.count = (uint32_t)size;
  }
  return output->saved.items;
}

/* A fragment that is discarded leaves zeros. */
void prepare_saving(Dispatcher *dispatcher, BoundSetting *output) {
  const Target *target = &output->target;
  bool has_pixels = stage_of(&dispatcher->machine) == ExecutionModelFragment && !target->has_position;
  if (target->setting->kind == SPRY_SETTING_PICTURE && (!has_pixels || target->type->numeric.columns != 1))
    refuse_setting(dispatcher, target->setting, "it is neither an image nor the output of a fragment shader");
  if (has_pixels && target->setting->kind != SPRY_SETTING_MEMORY)
    room_for_copies(dispatcher, output,
                    (uint64_t)dispatcher->extent[0] * dispatcher->extent[1] * bytes_of_copy(dispatcher, target));
}

typedef struct Packer {
  uint8_t *bytes;
  const Cell *next;
} Packer;

static void pack_scalar(Machine *machine, void *context, Cell pointer, const Type *scalar) {
  (void)pointer;
  Packer *packer = context;
  memcpy(packer->bytes, &packer->next++->bits, stored_width(machine, scalar) / 8);
  packer->bytes += stored_width(machine, scalar) / 8;
}

void save_copy(Dispatcher *dispatcher, BoundSetting *output, uint32_t number, Value value) {
  const SprySetting *setting = output->target.setting;
  uint64_t size = bytes_of_copy(dispatcher, &output->target), end = (number + 1ull) * size;
  if (setting->kind == SPRY_SETTING_MEMORY && end > setting->size)
    refuse_setting(dispatcher, setting, "it needs at least %llu bytes", (unsigned long long)end);
  uint8_t *bytes = setting->kind == SPRY_SETTING_MEMORY ? setting->data : room_for_copies(dispatcher, output, end);
  if (!size) return;
  if (setting->kind != SPRY_SETTING_PICTURE) {
    visit_scalars(&dispatcher->machine, (Cell){0, REGION_OWN}, value.type, value.type->cells, pack_scalar,
                  &(Packer){bytes + end - size, value.cells});
    return;
  }
  EvalType type = value.type->numeric;
  double channels[4];
  for (uint32_t i = 0; i < MIN(type.rows, 4); i++)
    channels[i] = value.cells[i].undefined  ? i == 3
                  : type.kind == EVAL_FLOAT ? eval_float_value(value.cells[i].bits, type.width)
                                            : (double)value.cells[i].bits;
  paint_pixel(bytes + end - size, channels, MIN(type.rows, 4), type.kind == EVAL_INT);
}

void send_saved_copies(Dispatcher *dispatcher, BoundSetting *output) {
  bool has_pixels = stage_of(&dispatcher->machine) == ExecutionModelFragment && !output->target.has_position;
  if (output->target.setting->kind != SPRY_SETTING_MEMORY)
    send_bytes(dispatcher, &output->target, output->saved.items, output->saved.count,
               has_pixels ? dispatcher->extent : NULL);
}

/* ---- Images and buffers ---- */

/* A picture has the layers of the first level one below the other. An sRGB image is already encoded for one. */
static void save_texels(Dispatcher *dispatcher, const Target *target) {
  uint64_t first, count = texels_of_target(dispatcher, target, &first);
  const Texture *texture = region_of(&dispatcher->machine, target->pointer)->texture;
  uint32_t extent[] = {texture->size[0], texture->size[1] * texture->size[2] * texture->layers};
  if (target->has_texel) extent[0] = extent[1] = 1;
  if (target->setting->kind == SPRY_SETTING_SAVE) {
    send_bytes(dispatcher, target, texel_bytes(texture, first),
               target->has_texel ? count * texture->texel_bytes : texture->window.size, extent);
    return;
  }
  TexelFormat format = *texture->format;
  if (format.kind == CHANNEL_SRGB) format.kind = CHANNEL_UNORM;
  count /= texture->samples;
  uint8_t *pixels = arena_zeroed(dispatcher->machine.arena, count * PIXEL_BYTES);
  for (uint64_t at = 0; at < count; at++) {
    double channels[4];
    for (uint32_t i = 0; i < 4; i++)
      channels[i] = channel_value(&format, texel_bytes(texture, first + at * texture->samples), i);
    paint_pixel(pixels + at * PIXEL_BYTES, channels, texel_format_channels(&format), holds_integers(&format));
  }
  send_bytes(dispatcher, target, pixels, count * PIXEL_BYTES, extent);
}

typedef struct ByteCopy {
  uint8_t *bytes;
  uint64_t start, end;
} ByteCopy;

static void extend_to_scalar(Machine *machine, void *context, Cell pointer, const Type *scalar) {
  ByteCopy *copy = context;
  copy->end = MAX(copy->end, pointer.bits + stored_width(machine, scalar) / 8);
}

/* What was never written is seeded by its type, so it is read scalar by scalar. */
static void copy_scalar(Machine *machine, void *context, Cell pointer, const Type *scalar) {
  const ByteCopy *copy = context;
  uint32_t size = stored_width(machine, scalar) / 8;
  Cell cell;
  if (pointer.bits + size > copy->end) return;
  peek_cells(machine, pointer, (Value){&cell, scalar});
  if (is_pointer_type(scalar)) cell.bits = address_of(machine, cell);
  memcpy(copy->bytes + (pointer.bits - copy->start), &cell.bits, size);
}

/* A runtime array of no known length ends with the last element that was written or given. */
static uint64_t end_of_buffer(const Machine *machine, Cell start) {
  const Region *region = region_of(machine, start);
  const Window *window = window_at(region, start.bits, 1);
  uint64_t end = start.bits;
  if (region->size != UINT64_MAX) return MAX(region->size, end);
  if (window) return window->start + window->size;
  vec_each (Granule, granule, machine->granules)
    for (uint32_t at = 0; at < 8 && granule->region == start.region; at++)
      if (granule->tags[at] && granule->offset + at - start.bits < MAX_GIVEN_BYTES)
        end = MAX(end, granule->offset + at + 1);
  return end;
}

void save_memory(Dispatcher *dispatcher, BoundSetting *result) {
  Machine *machine = &dispatcher->machine;
  const Target *target = &result->target;
  if (target->type && target->type->holds_handles) {
    save_texels(dispatcher, target);
    return;
  }
  NamedPart array = trailing_array(machine, target);
  uint64_t step = 0, count = target->type ? fixed_scalars(target->type, &step) : 0,
           size = region_of(machine, target->pointer)->size;
  ByteCopy copy = {NULL, target->pointer.bits, target->pointer.bits};
  if (count > MAX_GIVEN_BYTES) refuse_setting(dispatcher, target->setting, "it is larger than 1 GiB");
  visit_scalars(machine, target->pointer, target->type, count, extend_to_scalar, &copy);
  if (!target->type || (target->is_whole && size != UINT64_MAX)) copy.end = end_of_buffer(machine, target->pointer);
  if (array.type) {
    uint32_t stride = MAX(array.type->stride, 1);
    uint64_t length = (end_of_buffer(machine, array.pointer) - array.pointer.bits + stride - 1) / stride;
    copy.end = MAX(MIN(array.pointer.bits + length * stride, size), copy.start);
    count += length * step;
  }
  if (copy.end - copy.start > MAX_GIVEN_BYTES) refuse_setting(dispatcher, target->setting, "it is larger than 1 GiB");
  copy.bytes = arena_zeroed(machine->arena, copy.end - copy.start);
  Type byte = integer_type_of_width(8);
  for (Cell at = {copy.start, target->pointer.region}; at.bits < copy.end; at.bits++)
    if (!target->type || window_at(region_of(machine, at), at.bits, 1)) copy_scalar(machine, &copy, at, &byte);
  visit_scalars(machine, target->pointer, target->type, count, copy_scalar, &copy);
  send_bytes(dispatcher, target, copy.bytes, copy.end - copy.start, NULL);
}
