/* Runs the kernels on dual numbers. */
#include "linearize.h"

#include <stdlib.h>

#include "dual.h"
#include "../instance/views.h"

namespace {

enum { MOST_STORED = QC_MAX_STATE + QC_MEMORY_SIZE, BOX_SIZE = sizeof(qc_box) / sizeof(real) };

void as_constants(const void *numbers, int count, void *duals) {
  for (int i = 0; i < count; i++) ((real *)duals)[i] = REAL(((const double *)numbers)[i]);
}

// The boxes and then the water follow it in memory.
struct Vehicle {
  qc_model m;
  qc_effect_constants e;
  real wind[3];
  qc_world_numbers numbers;
  qc_world world;
  qc_timestep h;
  qc_context context;
};

Vehicle *new_vehicle(const qc_fleet *fleet, double dt, int has_contact) {
  const qc_scenery &scenery = fleet->scenery;
  const size_t box_count = (size_t)(scenery.box_count + scenery.water_count);
  Vehicle *v = (Vehicle *)malloc(sizeof(Vehicle) + box_count * sizeof(qc_box));
  if (!v) return nullptr;
  as_constants(fleet->constants.first, reals_before_rotor<qc_model>(fleet->rotors), &v->m);
  as_constants(fleet->extras.first, reals_before_rotor<qc_effect_constants>(fleet->rotors), &v->e);
  as_constants(fleet->wind.first, 3, v->wind);

  qc_box *boxes = (qc_box *)(v + 1), *water = boxes + scenery.box_count;
  if (scenery.numbers) as_constants(scenery.numbers, sizeof v->numbers / sizeof(real), &v->numbers);
  as_constants(scenery.boxes, scenery.box_count * BOX_SIZE, boxes);
  as_constants(scenery.water, scenery.water_count * BOX_SIZE, water);
  v->world = world_of(fleet);
  v->world.numbers = &v->numbers;
  v->world.boxes = boxes;
  v->world.water = water;

  const unsigned left_out =
      QC_ZERO_TERMS | QC_DELAY | QC_COMPENSATED | (has_contact ? 0 : QC_IMPULSE);
  v->context = {
      {fleet->rotors, fleet->effects & ~left_out}, &v->m, &v->e, &v->world, v->wind, 0, &v->h};
  v->h = timestep_of(v->context.shape, dt);
  return v;
}

QC_OUT_OF_LINE void take_step(const qc_context *c, real *x, const real *command) {
  step(c, nullptr, x, command);
}

// QC_IMPULSE leaves the ground to the caller of the step.
void take_free_step(const qc_context *c, real *x, const real *command) {
  const qc_context own = with_shape(c, {c->shape.rotors, c->shape.effects | QC_IMPULSE});
  take_step(&own, x, command);
}

quat without_slopes(quat q) {
  return {REAL(q.w.value), REAL(q.x.value), REAL(q.y.value), REAL(q.z.value)};
}

// One point, and up to DIRECTIONS of its columns from `first`: the state's, then the command's.
struct Pass {
  const qc_context *s;
  const qc_order *order;
  const qc_points *points;
  size_t point;
  int first;
  const int size = vector_size(s->shape), rows = size - points->attitude_as_error;
  const int width = order->kind == QC_WRENCH ? (int)WRENCH_SIZE : s->shape.rotors;

  real seeded(double value, int column) const {
    real x = REAL(value);
    if (column >= first && column < first + DIRECTIONS) x.slopes[column - first] = 1;
    return x;
  }

  int row_of(int entry) const { return entry - (points->attitude_as_error && entry > ATTITUDE); }

  void seed_state(real *x) const {
    const double *given = points->states + point * (size_t)stored_size(s->shape);
    as_constants(given, stored_size(s->shape), x);
    const quat attitude = quat_load(x + ATTITUDE);
    for (int i = 0; i < size; i++) x[i] = seeded(given[i], row_of(i));
    if (!points->attitude_as_error) return;
    const vec3 error = v3(seeded(0, ATTITUDE), seeded(0, ATTITUDE + 1), seeded(0, ATTITUDE + 2));
    quat_store(x + ATTITUDE, quat_with_error(attitude, error));
  }

  // The error is from the unperturbed flight, which moves too:  e' = error(q0, q') + error(q0', q)
  vec3 error_of(const real *x, const real *result) const {
    const quat q = quat_load(x + ATTITUDE), changed = quat_load(result + ATTITUDE);
    vec3 error = attitude_error(without_slopes(q), changed);
    if (!points->steps) error = v3_add(error, attitude_error(without_slopes(changed), q));
    return v3_scale(error, REAL(1 / quat_squared_norm(q).value));
  }

  void write(int row, real &result) const {
    const size_t at = point * (size_t)rows + (size_t)row;
    for (int column = first; column < first + DIRECTIONS && column < rows + width; column++) {
      double *to = column < rows ? points->by_state + at * (size_t)rows + column
                                 : points->by_command + at * (size_t)width + (column - rows);
      *to = result.slopes[column - first] + 0.0;  // which turns -0 into 0
    }
  }

  void run() const {
    real x[MOST_STORED], rate[QC_MAX_STATE], given[QC_MAX_ROTORS];
    const double *numbers = (const double *)order->commands + point * (size_t)width;
    const real voltage = REAL(order->voltages ? order->voltages[point] : 0);
    const qc_command command = {(qc_command_kind)order->kind, given,
                                order->voltages ? &voltage : 0};
    qc_clock clock = {points->clocks[2 * point], points->clocks[2 * point + 1]};
    seed_state(x);
    for (int i = 0; i < width; i++) given[i] = seeded(numbers[i], rows + i);

    for (int64_t i = 0; points->steps && i < points->steps[point]; i++) {
      fly(s, points->has_contact ? take_step : take_free_step, x, &clock, {}, command,
          nanoseconds_in(order->dt));
    }
    if (!points->steps) flight_derivative(s, x, &clock, command, rate);

    real *result = points->steps ? x : rate;
    for (int i = 0; i < size; i++)
      points->values[point * (size_t)size + (size_t)i] = result[i].value;
    if (points->attitude_as_error) v3_store(result + ATTITUDE + 1, error_of(x, result));
    for (int i = 0; i < size; i++) write(row_of(i), result[i]);
  }
};

}  // namespace

int qc_linearize(const qc_fleet *fleet, const qc_order *order, const qc_points *points) {
  Vehicle *vehicle = new_vehicle(fleet, order->dt, points->has_contact);
  if (!vehicle) return 0;
  for (size_t point = 0; point < points->count; point++) {
    Pass pass = {&vehicle->context, order, points, point, 0};
    for (; pass.first < pass.rows + pass.width; pass.first += DIRECTIONS) pass.run();
  }
  free(vehicle);
  return 1;
}
