/* An engine's entry points for a fleet, one block of LANES vehicles at a time. */
#ifndef QC_INSTANCE_BLOCKS_H
#define QC_INSTANCE_BLOCKS_H

#include "stepping.h"

#if REAL_IS_SOFTWARE
typedef double shown;
#else
typedef lane shown;
#endif

static void step_blocks(const qc_fleet *fleet, const qc_order *order, size_t first, size_t end) {
  step_each_block(fleet, order, first, end);
}

// Compensation adds each remainder, but a carried sum shows as its type holds it.
static void read_vectors(const qc_fleet *fleet, const qc_reading *reading, size_t first,
                         size_t end) {
  const qc_shape shape = shape_of(fleet);
  const size_t start = reading->start, width = reading->stop - start;
  const size_t last = end * LANES < fleet->count ? end * LANES : fleet->count;
  const int is_as_stored = !REAL_IS_SOFTWARE && !has(shape, QC_COMPENSATED);
  for (size_t row = first * LANES; row < last; row++) {
    const real *x = block_state(fleet, row / LANES) + start, *remainder = x + vector_size(shape);
    const double *units = (const double *)block_of(reading->units, row) + start;
    shown *out = (shown *)reading->rows + row * width;
    for (size_t i = 0; is_as_stored && i < width; i++)
      out[i] = (shown)LANE_VALUE(x[i], row % LANES);
    for (size_t i = 0; !is_as_stored && i < width; i++) {
      double value = LANE_VALUE(x[i], row % LANES);
      if (has(shape, QC_COMPENSATED))
        value += LANE_VALUE(remainder[i], row % LANES) / QC_REMAINDER_GAIN;
      out[i] = (shown)(value * units[i]);
    }
  }
}

static void observe(const qc_fleet *fleet, void *observations) {
  const qc_world world = world_of(fleet);
  const size_t width = (size_t)(QC_OBSERVED_BEFORE_MOTORS + fleet->rotors);
  for (size_t block = 0; block * LANES < fleet->count; block++) {
    const qc_context context = block_context(fleet, block, &world, NULL);
    const real *x = block_state(fleet, block);
    real air[QC_MAX_AIR], filters[QC_MEMORY_SIZE], *out = (real *)observations + block * width;
    meet_air(&context, x, block_clocks(fleet, block), 0, air, filters);
    v3_store(out, v3_load(air + WIND));
    electrics(context.shape, context.m, context.e, x, air + WIND, out + 3);
  }
}

static void mark_valid(const qc_fleet *fleet, unsigned char *valid) {
  const qc_shape shape = shape_of(fleet);
  for (size_t block = 0; block * LANES < fleet->count; block++) {
    const real *x = block_state(fleet, block);
    mask lanes = is_valid(shape, block_constants(fleet, block), x);
    if (has(shape, QC_KEEPS_CRASH))
      lanes = lanes & (x[memory_index(shape) + CRASH] < REAL(DIVERGED));
    for (size_t index = 0; index < LANES && block * LANES + index < fleet->count; index++) {
      valid[block * LANES + index] = LANE_OF(lanes, index) != 0;
    }
  }
}

// An exponent of all ones, plus one in its lowest place, carries into the sign.
static int commands_are_finite(const qc_order *order, size_t count) {
  typedef uint64_t pieces __attribute__((vector_size(LANES == 1 ? 16 : sizeof(real))));
  const int is_float = order->commands_are_float;
  const uint64_t exponent = is_float ? 0x7F8000007F800000u : 0x7FF0000000000000u;
  const uint64_t lowest = is_float ? 0x0080000000800000u : 0x0010000000000000u;
  const uint64_t sign = is_float ? 0x8000000080000000u : 0x8000000000000000u;
  const size_t bytes = count * (is_float ? sizeof(float) : sizeof(double));
  const size_t tail = bytes % sizeof(pieces);

  pieces chunk = {0};
  __builtin_memcpy(&chunk, (const char *)order->commands + bytes - tail, tail);
  pieces carries = (chunk & exponent) + lowest;
  for (size_t at = 0; at < bytes - tail; at += sizeof(pieces)) {
    pieces next;
    __builtin_memcpy(&next, (const char *)order->commands + at, sizeof next);
    carries |= (next & exponent) + lowest;
  }
  uint64_t any = 0;
  for (size_t i = 0; i < sizeof(pieces) / sizeof(uint64_t); i++) any |= carries[i];
  return (any & sign) == 0;
}

#endif
