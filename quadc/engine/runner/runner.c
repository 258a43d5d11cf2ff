#define QC_BOX_TREES

#include "../../core/components/camera.h"
#include "../../core/components/hover_pid.h"
#include "../../core/components/laps.h"
#include "../../core/components/racer.h"
#include "../../core/components/regulator.h"
#include "../../core/components/schedule.h"
#include "../../core/components/sensors.h"
#include "../../core/components/strokes.h"
#include "flight_stack.h"
#include "plant.h"

// clang-format off
// One turn of the cycle, whose tasks the host has put in order: control, actuators, forces, the
// step, recording, the tick, sensors. `cursor` is the next task.
#define QC_RUN_FIELDS(X)                                                                      \
  X(NUMBER, time) X(NUMBER, dt) X(COUNT, step)                                                \
  X(PLACE, tasks) X(COUNT, task_count) X(COUNT, cursor)                                       \
  X(PLACE, columns) X(COUNT, column_count) X(COUNT, rows)                                     \
  X(COUNT, block_start) X(COUNT, block_rows)                                                  \
  X(PLACE, notes) X(COUNT, note_room) X(COUNT, note_start) X(COUNT, note_count)               \
  X(COUNT, failed_plant) X(PLACE, failed_input)

// A task is due on the first step at or after each multiple of `period`, which is in steps, up to
// the step `until`. Each turn adds 1 at `stamp`, if that is not 0, which tells readers what is new.
#define QC_TASK_FIELDS(X)                                                                     \
  X(COUNT, type) X(PLACE, record) X(COUNT, number) X(NUMBER, period) X(COUNT, always_runs)    \
  X(COUNT, turns) X(COUNT, last_due) X(COUNT, next_due) X(COUNT, until) X(PLACE, stamp)

// A plant's bits changed; or, where `plant` is -1 - its number, its flight stack has news.
#define QC_NOTE_FIELDS(X) X(COUNT, step) X(COUNT, plant) X(COUNT, bits)

// Components that need only their record: X(name, fields).
#define COMPONENTS(X)                                                                         \
  X(imu, QC_IMU_FIELDS) X(rangefinder, QC_RANGEFINDER_FIELDS) X(encoder, QC_ENCODER_FIELDS)   \
  X(load_cell, QC_LOAD_CELL_FIELDS) X(barometer, QC_BAROMETER_FIELDS)                         \
  X(magnetometer, QC_MAGNETOMETER_FIELDS) X(gps, QC_GPS_FIELDS)                               \
  X(mocap, QC_MOCAP_FIELDS) X(battery_monitor, QC_BATTERY_MONITOR_FIELDS)                     \
  X(schedule, QC_SCHEDULE_FIELDS) X(servo, QC_SERVO_FIELDS)                                   \
  X(pd_position, QC_PD_POSITION_FIELDS) X(sinusoid, QC_SINUSOID_FIELDS)                     \
  X(regulator, QC_REGULATOR_FIELDS) X(camera, QC_CAMERA_FIELDS)                               \
  X(laps, QC_LAPS_FIELDS) X(racer, QC_RACER_FIELDS) X(relay, QC_RELAY_FIELDS)                 \
  X(wings, QC_WINGS_FIELDS) X(sinusoidal_stroke, QC_SINUSOIDAL_STROKE_FIELDS)                 \
  X(crank, QC_CRANK_FIELDS) X(hover_pid, QC_HOVER_PID_FIELDS)

#define OTHER_RECORDS(X)                                                                      \
  X(channel, QC_CHANNEL_FIELDS) X(conditioner, QC_CONDITIONER_FIELDS) X(push, QC_PUSH_FIELDS) \
  X(tilt, QC_TILT_FIELDS) X(plant, QC_PLANT_FIELDS) X(run, QC_RUN_FIELDS)                     \
  X(task, QC_TASK_FIELDS) X(note, QC_NOTE_FIELDS) X(feed, QC_FEED_FIELDS)                     \
  X(order, QC_ORDER_FIELDS) X(pilot, QC_PILOT_FIELDS) X(fault, QC_FAULT_FIELDS)               \
  X(part, QC_PART_FIELDS) X(joint, QC_JOINT_FIELDS) X(wing, QC_WING_FIELDS)                   \
  X(wing_mount, QC_WING_MOUNT_FIELDS) X(waypoint, QC_WAYPOINT_FIELDS)                         \
  X(stroke_servo, QC_STROKE_SERVO_FIELDS)

// A task's `number` is the host's component, or the plant.
#define OTHER_TASKS(X)                                                                        \
  X(host, ) X(observe, ) X(hover_thrust, ) X(brief, ) X(stack, ) X(debrief, )                 \
  X(step, ) X(record, ) X(tick, )
// clang-format on

QC_RECORD(run_record, QC_RUN_FIELDS);
QC_RECORD(task, QC_TASK_FIELDS);
QC_RECORD(note, QC_NOTE_FIELDS);

#define TASK_TYPE(name, FIELDS) TASK_##name,
#define TASK_NAME(name, FIELDS) #name,
enum { COMPONENTS(TASK_TYPE) OTHER_TASKS(TASK_TYPE) };
const char *const qc_task_names[] = {COMPONENTS(TASK_NAME) OTHER_TASKS(TASK_NAME) NULL};

#define FIELD_ROW(kind, name) {#kind, #name},
#define RECORD_ROWS(name, FIELDS) {"RECORD", #name}, FIELDS(FIELD_ROW)
const qc_record_field qc_record_fields[] = {OTHER_RECORDS(RECORD_ROWS)
                                                COMPONENTS(RECORD_ROWS){0, 0}};

enum { GO_ON = -100 };

QC_INLINE qc_run_record *run_of(const qc_runner *runner) { return (qc_run_record *)runner->memory; }

QC_INLINE void add_note(qc_runner *runner, qc_i64 plant, qc_i64 bits) {
  qc_run_record *run = run_of(runner);
  qc_note *notes = (qc_note *)(runner->memory + run->notes);
  notes[run->note_count++ - run->note_start] = (qc_note){run->step, plant, bits};
}

QC_INLINE void publish(qc_runner *runner) {
  qc_run_record *run = run_of(runner);
  for (int i = 0; i < runner->plant_count; i++) {
    qc_plant *plant = runner->plants + i;
    const int bits = publish_plant(plant, run->step);
    if (((bits ^ RECORD(plant)->bits) & WATCHED) == 0) continue;
    RECORD(plant)->bits = bits;
    add_note(runner, i, bits);
  }
}

// If one vehicle cannot take the step, none does.
QC_INLINE int step_plants(qc_runner *runner) {
  qc_run_record *run = run_of(runner);
  for (int i = 0; i < runner->plant_count; i++) {
    qc_plant *plant = runner->plants + i;
    if (RECORD(plant)->fault_count > 0) follow_faults(plant, run->step);
    const qc_i64 bad = bad_input(plant);
    const int is_refused = bad >= 0 && real_is_finite(runner->memory[bad]);
    if (!is_refused && step_plant(plant, bad >= 0, run->dt)) continue;
    for (int k = 0; k < i + !is_refused; k++) take_back_step(runner->plants + k);
    run->failed_plant = i;
    run->failed_input = bad;
    return is_refused ? QC_BAD_INPUT : QC_DIVERGED;
  }
  return GO_ON;
}

QC_INLINE void record_row(qc_runner *runner) {
  qc_run_record *run = run_of(runner);
  const qc_i64 *columns = (const qc_i64 *)(runner->memory + run->columns);
  double *row = runner->block + (run->rows++ - run->block_start) * run->column_count;
  for (qc_i64 i = 0; i < run->column_count; i++) row[i] = runner->memory[columns[i]];
}

static void hover_thrust(qc_plant *plant, double *speeds) {
  plant->engine->single->hover_command(&plant->fleet, speeds);
  for (int i = 0; i < plant->fleet.rotors; i++) speeds[i] *= AT(plant, state_units)[ROTOR_SPEEDS];
}

#define RUN_COMPONENT(name, FIELDS)       \
  case TASK_##name:                       \
    run_##name((qc_##name *)record, now); \
    return GO_ON;

QC_INLINE int perform(qc_runner *runner, const qc_task *task, const qc_moment *now) {
  double *record = runner->memory + task->record;
  qc_run_record *run = run_of(runner);
  switch (task->type) {
    COMPONENTS(RUN_COMPONENT)
    case TASK_observe:
      observe_plant(runner->plants + task->number, now->step);
      return GO_ON;
    case TASK_hover_thrust:
      hover_thrust(runner->plants + task->number, record);
      return GO_ON;
    case TASK_brief:
      brief((qc_pilot *)record, now);
      return GO_ON;
    case TASK_stack:
      tick_in_engine((qc_pilot *)record, now, runner);
      return GO_ON;
    case TASK_debrief: {
      const qc_i64 news = debrief((qc_pilot *)record, now);
      if (news) add_note(runner, -1 - task->number, news);
      return GO_ON;
    }
    case TASK_step:
      return step_plants(runner);
    case TASK_record:
      record_row(runner);
      return GO_ON;
    case TASK_tick:
      run->time = (double)++run->step * run->dt;
      publish(runner);
      return GO_ON;
    default:
      return (int)task->number;
  }
}

QC_INLINE void take_turn(qc_task *task, qc_i64 step) {
  task->last_due = step;
  task->next_due =
      task->period <= 1 ? step + 1 : (qc_i64)((double)++task->turns * task->period + (1 - 1e-5));
}

void qc_start(qc_runner *runner) {
  for (int i = 0; i < runner->plant_count; i++) start_plant(runner->plants + i, run_of(runner)->dt);
  publish(runner);
}

int64_t qc_step_of(const qc_runner *runner) { return run_of(runner)->step; }
int qc_kind_of(const qc_plant *plant) { return (int)RECORD(plant)->kind; }

int qc_run(qc_runner *runner, int64_t last) {
  qc_run_record *run = run_of(runner);
  qc_task *tasks = (qc_task *)(runner->memory + run->tasks);
  for (;;) {
    if (run->cursor == run->task_count) {
      if (run->step >= last) return QC_PAUSED;
      if (run->rows - run->block_start >= run->block_rows) return QC_FULL;
      if (run->note_count - run->note_start > run->note_room) return QC_FULL;
      run->cursor = 0;
    }
    qc_task *task = tasks + run->cursor++;
    const int is_due = task->next_due <= run->step;
    if ((!is_due && !task->always_runs) || run->step >= task->until) continue;
    const double elapsed = (double)(run->step - task->last_due) * run->dt;
    const qc_moment now = {runner->memory, run->step, run->dt, elapsed, is_due};
    if (is_due) take_turn(task, run->step);
    if (is_due && task->stamp) runner->memory[task->stamp] += 1;
    const int outcome = perform(runner, task, &now);
    if (outcome != GO_ON) return outcome;
  }
}

void qc_observe(qc_runner *runner) {
  for (int i = 0; i < runner->plant_count; i++)
    observe_plant(runner->plants + i, run_of(runner)->step);
}

void qc_refit(qc_runner *runner, int plant) { change_plant(runner->plants + plant); }

void qc_cast_picture(const double *memory, size_t camera, int first, int end, unsigned char *rgba,
                     float *depth) {
  cast_picture((const qc_camera *)(memory + camera), memory, first, end, rgba, depth);
}

void qc_mean_wing_load(const double *wing, double amplitude, double pace, const double *motion,
                       double *means) {
  mean_wing_load((const qc_wing *)wing, amplitude, pace, motion, means);
}

void qc_rollout_bits(const double *limits, int rotors, double dt, const double *vectors,
                     const double *winds, size_t count, int64_t *bits) {
  const size_t size = (size_t)vector_size((qc_shape){rotors, 0});
  double missed[3] = {0, 0, 0};
  int has_stalled = 0;
  for (size_t row = 0; row < count; row++) {
    const double *x = vectors + row * size;
    if (row > 0 && !has_stalled) has_stalled = position_stalls(missed, x - size, x, dt);
    bits[row] = envelope_bits(limits, rotors, x, winds + 3 * row) | has_stalled * POSITION_STALLED;
  }
}
