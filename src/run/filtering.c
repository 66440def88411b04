/* Sampling, as the chapter "Image Operations" of the Vulkan specification defines it. It is exact where a device may
 * approximate, and has no anisotropy. */
#include <math.h>

#include "run/texture.h"

/* A place on one layer, from 0 to 1. */
typedef struct SurfacePoint {
  double at[3], gradients[2][3];
  int64_t layer;
} SurfacePoint;

/* For each face of a cube, the axes of the direction that give s, t and the major coordinate: from 1, and signed. */
static const int cube_faces[6][3] = {{-3, -2, 1}, {3, -2, -1}, {1, 3, 2}, {1, -3, -2}, {1, -2, 3}, {-1, -2, -3}};

static double along_face(const double direction[3], uint32_t face, uint32_t axis) {
  int from = cube_faces[face][axis];
  return from < 0 ? -direction[-from - 1] : direction[from - 1];
}

static uint32_t face_toward(const double direction[3]) {
  double x = fabs(direction[0]), y = fabs(direction[1]), z = fabs(direction[2]);
  uint32_t axis = z >= x && z >= y ? 2 : y >= x ? 1 : 0;
  return 2 * axis + (direction[axis] < 0);
}

static double within(double value, double lowest, double highest) {
  return value > lowest ? MIN(value, highest) : lowest;
}

static SurfacePoint point_on_surface(const Lookup *lookup) {
  uint32_t faces = lookup->is_cube ? 6 : 1, last_layer = MAX(lookup->texture->layers / faces, 1) - 1;
  SurfacePoint point = {.layer = (int64_t)within(nearbyint(lookup->layer), 0, last_layer) * faces};
  if (!lookup->is_cube) {
    memcpy(point.at, lookup->coordinates, sizeof point.at);
    memcpy(point.gradients, lookup->gradients, sizeof point.gradients);
    return point;
  }
  uint32_t face = face_toward(lookup->coordinates);
  double major = along_face(lookup->coordinates, face, 2);
  point.layer += face;
  for (uint32_t axis = 0; axis < 2; axis++) {
    double across = along_face(lookup->coordinates, face, axis);
    point.at[axis] = across / major / 2 + 0.5;
    for (uint32_t way = 0; way < 2; way++) {
      const double *slope = lookup->gradients[way];
      point.gradients[way][axis] =
          (major * along_face(slope, face, axis) - across * along_face(slope, face, 2)) / (2 * major * major);
    }
  }
  return point;
}

static uint32_t surface_axes(const Lookup *lookup) { return lookup->is_cube ? 2 : lookup->axes; }

static double clamped_lod(const Lookup *lookup, double lod) {
  return within(lod, MAX(lookup->sampler->min_lod, lookup->min_lod), lookup->sampler->max_lod);
}

void choose_level(const Lookup *lookup, double *lod, double *level) {
  SurfacePoint point = point_on_surface(lookup);
  double squares[2] = {0};
  for (uint32_t way = 0; way < 2; way++)
    for (uint32_t axis = 0; axis < surface_axes(lookup); axis++)
      squares[way] += pow(point.gradients[way][axis] * lookup->texture->size[axis], 2);
  *lod = (lookup->has_gradients ? log2(MAX(squares[0], squares[1])) / 2 : lookup->lod) + lookup->bias +
         lookup->sampler->bias;
  *level = within(clamped_lod(lookup, *lod), 0, lookup->texture->levels - 1);
  if (!lookup->sampler->is_linear[FILTER_LEVELS]) *level = ceil(*level + 0.5) - 1;
}

/* Negative for the border. */
static int64_t wrap_coordinate(int64_t at, int64_t size, uint32_t mode) {
  int64_t twice = (at % (2 * size) + 2 * size) % (2 * size);
  switch (mode) {
    case ADDRESS_REPEAT: return twice % size;
    case ADDRESS_MIRROR: return twice < size ? twice : 2 * size - 1 - twice;
    case ADDRESS_CLAMP: return MAX(MIN(at, size - 1), 0);
    case ADDRESS_BORDER: return at < size ? at : -1;
    default: return MIN(at < 0 ? -1 - at : at, size - 1);
  }
}

static void read_color(const Lookup *lookup, TexelPlace place, double color[4]) {
  const Texture *texture = lookup->texture;
  uint64_t number = texel_number(texture, place);
  for (uint32_t i = 0; i < 4; i++) {
    bool is_border = number == NO_TEXEL;
    color[i] = !is_border                 ? channel_value(texture->format, texel_bytes(texture, number), i)
               : texture->format->bits[i] ? lookup->sampler->border[i]
                                          : i == 3;
  }
  if (!lookup->compares) return;
  double reference = texture->format->kind == CHANNEL_UNORM ? within(lookup->reference, 0, 1) : lookup->reference;
  uint32_t outcome = reference < color[0]    ? PASSES_IF_LESS
                     : reference == color[0] ? PASSES_IF_EQUAL
                                             : PASSES_IF_GREATER;
  color[0] = (lookup->sampler->comparison & outcome) != 0;
}

/* A texel that is just over one edge of a face lies on the next face. */
static TexelPlace around_the_edge(TexelPlace place, int64_t size) {
  uint32_t face = (uint32_t)(place.layer % 6);
  double direction[3];
  for (uint32_t axis = 0; axis < 3; axis++) {
    int to = cube_faces[face][axis];
    double along = axis == 2 ? 1 : (2 * (double)place.at[axis] + 1) / (double)size - 1;
    direction[(to < 0 ? -to : to) - 1] = to < 0 ? -along : along;
  }
  uint32_t next = face_toward(direction);
  place.layer += (int64_t)next - face;
  for (uint32_t axis = 0; axis < 2; axis++) {
    double at = along_face(direction, next, axis) / along_face(direction, next, 2) / 2 + 0.5;
    place.at[axis] = (int64_t)within(floor(at * (double)size), 0, (double)size - 1);
  }
  return place;
}

/* Past a corner there is no texel, and the three that meet there are blended. */
static void read_cube_color(const Lookup *lookup, TexelPlace place, double color[4]) {
  int64_t size = level_size(lookup->texture, (uint64_t)place.level, 0);
  TexelPlace inside = place;
  for (uint32_t axis = 0; axis < 2; axis++) inside.at[axis] = wrap_coordinate(place.at[axis], size, ADDRESS_CLAMP);
  if (inside.at[0] == place.at[0] || inside.at[1] == place.at[1]) {
    read_color(lookup, around_the_edge(place, size), color);
    return;
  }
  read_color(lookup, inside, color);
  for (uint32_t axis = 0; axis < 2; axis++) {
    TexelPlace beside = inside;
    double other[4];
    beside.at[axis] = place.at[axis];
    read_color(lookup, around_the_edge(beside, size), other);
    for (uint32_t i = 0; i < 4; i++) color[i] = (color[i] + other[i]) / (axis ? 3 : 1);
  }
}

static void read_addressed_color(const Lookup *lookup, TexelPlace place, bool is_linear, double color[4]) {
  if (lookup->is_cube && is_linear) {
    read_cube_color(lookup, place, color);
    return;
  }
  for (uint32_t axis = 0; axis < surface_axes(lookup); axis++)
    place.at[axis] = wrap_coordinate(place.at[axis], level_size(lookup->texture, (uint64_t)place.level, axis),
                                     lookup->is_cube ? ADDRESS_CLAMP : lookup->sampler->address_modes[axis]);
  read_color(lookup, place, color);
}

/* The first texel of the footprint, and how far the point lies toward the next. */
static TexelPlace footprint_of(const Lookup *lookup, uint32_t level, bool is_linear, double fractions[3]) {
  SurfacePoint point = point_on_surface(lookup);
  TexelPlace place = {.layer = point.layer, .level = level};
  for (uint32_t axis = 0; axis < surface_axes(lookup); axis++) {
    double scale = lookup->sampler->is_unnormalized ? 1 : level_size(lookup->texture, level, axis);
    double at = within(point.at[axis] * scale - (is_linear ? 0.5 : 0), -0x1p40, 0x1p40);
    place.at[axis] = (int64_t)floor(at) + lookup->offset[axis];
    fractions[axis] = at - floor(at);
  }
  return place;
}

static void add_level(const Lookup *lookup, uint32_t level, bool is_linear, double share, double sum[4]) {
  double fractions[3], color[4];
  TexelPlace first = footprint_of(lookup, level, is_linear, fractions);
  uint32_t axes = is_linear ? surface_axes(lookup) : 0;
  for (uint32_t corner = 0; corner < 1u << axes; corner++) {
    TexelPlace place = first;
    double weight = share;
    for (uint32_t axis = 0; axis < axes; axis++) {
      place.at[axis] += corner >> axis & 1;
      weight *= corner >> axis & 1 ? fractions[axis] : 1 - fractions[axis];
    }
    if (weight == 0) continue;
    read_addressed_color(lookup, place, is_linear, color);
    for (uint32_t i = 0; i < 4; i++) sum[i] += weight * color[i];
  }
}

void filter_texels(const Lookup *lookup, double color[4]) {
  double lod, level;
  choose_level(lookup, &lod, &level);
  bool is_linear = lookup->sampler->is_linear[clamped_lod(lookup, lod) > 0 ? FILTER_MINIFIES : FILTER_MAGNIFIES];
  double toward_next = level - floor(level);
  memset(color, 0, 4 * sizeof *color);
  add_level(lookup, (uint32_t)level, is_linear, 1 - toward_next, color);
  if (toward_next > 0) add_level(lookup, (uint32_t)level + 1, is_linear, toward_next, color);
}

void gather_texels(const Lookup *lookup, uint32_t channel, double four[4]) {
  double fractions[3], color[4];
  TexelPlace first = footprint_of(lookup, 0, true, fractions);
  for (uint32_t i = 0; i < 4; i++) {
    TexelPlace place = first;
    place.at[0] += i == 1 || i == 2;
    place.at[1] += i < 2;
    read_addressed_color(lookup, place, true, color);
    four[i] = color[channel];
  }
}
