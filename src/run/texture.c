/* Where the texels of an image lie. */
#include "run/texture.h"

static uint64_t level_texels(const Texture *texture, uint32_t level) {
  return (uint64_t)level_size(texture, level, 0) * level_size(texture, level, 1) * level_size(texture, level, 2) *
         texture->layers * texture->samples;
}

uint64_t level_start(const Texture *texture, uint32_t level) {
  uint64_t start = 0;
  while (level) start += level_texels(texture, --level);
  return start;
}

uint64_t texel_number(const Texture *texture, TexelPlace place) {
  if ((uint64_t)place.level >= texture->levels || (uint64_t)place.layer >= texture->layers ||
      (uint64_t)place.sample >= texture->samples)
    return NO_TEXEL;
  uint64_t number = (uint64_t)place.layer;
  for (uint32_t axis = 3; axis--;) {
    uint32_t size = level_size(texture, (uint64_t)place.level, axis);
    if ((uint64_t)place.at[axis] >= size) return NO_TEXEL;
    number = number * size + (uint64_t)place.at[axis];
  }
  return level_start(texture, (uint32_t)place.level) + number * texture->samples + (uint64_t)place.sample;
}

TexelPlace texel_place(const Texture *texture, uint64_t number) {
  uint32_t level = 0;
  for (; level + 1 < texture->levels && number >= level_texels(texture, level); level++)
    number -= level_texels(texture, level);
  TexelPlace place = {.level = level, .sample = (int64_t)(number % texture->samples)};
  number /= texture->samples;
  for (uint32_t axis = 0; axis < 3; axis++) {
    place.at[axis] = (int64_t)(number % level_size(texture, level, axis));
    number /= level_size(texture, level, axis);
  }
  place.layer = (int64_t)number;
  return place;
}

static uint32_t channel_at(Cell pointer) { return (uint32_t)(pointer.bits % TEXEL_PITCH / TEXEL_COMPONENT_BYTES); }

Scalar read_texel_part(Machine *machine, Cell pointer, uint32_t kind, uint32_t width) {
  const Texture *texture = region_of(machine, pointer)->texture;
  uint64_t number = pointer.bits / TEXEL_PITCH;
  const uint64_t *undefined = texture->window.undefined;
  return (Scalar){channel_scalar(texture->format, texel_bytes(texture, number), channel_at(pointer), kind, width),
                  (uint8_t)kind, (uint8_t)width,
                  undefined && bits_has(undefined, (uint32_t)(number * texture->texel_bytes))};
}

/* A texel is undefined as a whole if any of its channels is. They are written in order. */
void write_texel_part(Machine *machine, Cell pointer, Scalar value) {
  Texture *texture = region_of(machine, pointer)->texture;
  uint64_t number = pointer.bits / TEXEL_PITCH;
  uint32_t channel = channel_at(pointer);
  if (!texture->format->bits[channel]) return;
  set_channel_scalar(texture->format, texel_bytes(texture, number), channel, value);
  if (!channel || value.undefined)
    note_window_write(machine, &texture->window, number * texture->texel_bytes, 1, value.undefined);
}

static void make_texel(const Texture *texture, uint64_t number) {
  TexelPlace place = texel_place(texture, number), from = place;
  double sum[4] = {0};
  from.level--;
  for (uint32_t corner = 0; corner < 8; corner++) {
    for (uint32_t axis = 0; axis < 3; axis++)
      from.at[axis] =
          MIN(2 * place.at[axis] + (corner >> axis & 1), (int64_t)level_size(texture, (uint64_t)from.level, axis) - 1);
    for (uint32_t i = 0; i < 4; i++)
      sum[i] += channel_value(texture->format, texel_bytes(texture, texel_number(texture, from)), i);
  }
  for (uint32_t i = 0; i < 4; i++) set_channel_value(texture->format, texel_bytes(texture, number), i, sum[i] / 8);
}

void make_levels(const Texture *texture, uint32_t first) {
  for (uint64_t number = level_start(texture, first); number < texture->texels; number++) make_texel(texture, number);
}
