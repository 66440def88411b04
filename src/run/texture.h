/* Images that the host gives: texels in a real format, and samplers as in Vulkan. */
#ifndef SPRY_RUN_TEXTURE_H
#define SPRY_RUN_TEXTURE_H

#include "run/machine.h"

typedef enum ChannelKind {
  CHANNEL_UNORM,
  CHANNEL_SNORM,
  CHANNEL_SRGB,
  CHANNEL_FLOAT,
  CHANNEL_UINT,
  CHANNEL_SINT
} ChannelKind;

typedef struct TexelFormat {
  char name[16];
  uint8_t vulkan_format, kind;
  uint8_t bits[4]; /* of red, green, blue and alpha, from the lowest bit up; 0 where it has none */
  bool starts_with_blue;
} TexelFormat;

/* Texels lie level by level, and within one by layer, z, y, x and sample. A cube has six layers. */
typedef struct Texture {
  const TexelFormat *format;
  uint32_t size[3], layers, levels, samples;
  uint32_t texel_bytes;
  uint64_t texels;
  bool has_own_levels; /* else those after the first are made from it */
  Window window;
} Texture;

typedef enum AddressMode {
  ADDRESS_REPEAT,
  ADDRESS_MIRROR,
  ADDRESS_CLAMP,
  ADDRESS_BORDER,
  ADDRESS_MIRROR_ONCE
} AddressMode;
/* A comparison passes on any of its bits, as VkCompareOp does. */
enum { PASSES_IF_LESS = 1, PASSES_IF_EQUAL = 2, PASSES_IF_GREATER = 4 };

enum { FILTER_MAGNIFIES, FILTER_MINIFIES, FILTER_LEVELS };

typedef struct Sampler {
  uint8_t is_linear[3], is_unnormalized;
  uint8_t address_modes[3], comparison;
  double border[4];
  double bias, min_lod, max_lod;
} Sampler;

#define DEFAULT_SAMPLER ((Sampler){.comparison = PASSES_IF_LESS, .max_lod = 1000})

/* ---- formats.c ---- */

/* By its name in any case, with or without underscores, or by its VkFormat; NULL if there is none. */
const TexelFormat *texel_format_named(const char *name, size_t length);
uint32_t texel_format_bytes(const TexelFormat *format);
uint32_t texel_format_channels(const TexelFormat *format);
static inline bool holds_integers(const TexelFormat *format) { return format->kind >= CHANNEL_UINT; }
/* A channel that the format lacks reads as 0, or as 1 for alpha, and is not written. */
double channel_value(const TexelFormat *format, const uint8_t *texel, uint32_t channel);
void set_channel_value(const TexelFormat *format, uint8_t *texel, uint32_t channel, double value);
/* The same for a float or an integer as a shader holds it. */
uint64_t channel_scalar(const TexelFormat *format, const uint8_t *texel, uint32_t channel, uint32_t kind,
                        uint32_t width);
void set_channel_scalar(const TexelFormat *format, uint8_t *texel, uint32_t channel, Scalar value);

/* ---- texture.c ---- */

/* A pointer into a texture counts this for each texel, and TEXEL_COMPONENT_BYTES for each channel. */
enum { TEXEL_PITCH = 4 * TEXEL_COMPONENT_BYTES };
#define NO_TEXEL (UINT64_MAX / TEXEL_PITCH)

typedef struct TexelPlace {
  int64_t at[3], layer, level, sample;
} TexelPlace;

static inline uint32_t level_size(const Texture *texture, uint64_t level, uint32_t axis) {
  return MAX(texture->size[axis] >> MIN(level, 31), 1);
}
/* The number of the first texel of a level, or with the count of levels, of all texels. */
uint64_t level_start(const Texture *texture, uint32_t level);
/* NO_TEXEL outside the image. */
uint64_t texel_number(const Texture *texture, TexelPlace place);
TexelPlace texel_place(const Texture *texture, uint64_t number);
static inline uint8_t *texel_bytes(const Texture *texture, uint64_t number) {
  return texture->window.bytes + number * texture->texel_bytes;
}
static inline bool texel_is_inside(const Texture *texture, uint64_t offset) {
  return offset / TEXEL_PITCH < texture->texels;
}
Scalar read_texel_part(Machine *machine, Cell pointer, uint32_t kind, uint32_t width);
void write_texel_part(Machine *machine, Cell pointer, Scalar value);
/* Makes each level from this one on the mean of the one before. */
void make_levels(const Texture *texture, uint32_t first);

/* ---- filtering.c ---- */

typedef struct Lookup {
  const Texture *texture;
  const Sampler *sampler;
  uint32_t axes; /* of the coordinates, without the layer */
  bool is_cube, has_gradients, compares;
  double coordinates[3], gradients[2][3];
  double layer, lod, bias, min_lod, reference;
  int64_t offset[3];
} Lookup;

/* The level of detail before it is clamped, and the level that is then used. */
void choose_level(const Lookup *lookup, double *lod, double *level);
void filter_texels(const Lookup *lookup, double color[4]);
/* One channel of the four texels that a linear filter would blend. */
void gather_texels(const Lookup *lookup, uint32_t channel, double four[4]);

#endif
