/* An exported flight stack as the out-of-tree controller of Bitcraze's crazyflie-firmware.
 *
 * IT HAS NOT FLOWN. Read README.md, and try it with the propellers off.
 *
 * The stabilizer task has too little stack for a tick, and no time for a slow law. So there are
 * three tasks, joined by queues that hold only the latest item:
 *
 *   stabilizer  -- samples -->  flight  <-- tunings --  tuning
 *               <-- commands --
 */
#include <math.h>
#include <string.h>

#include "FreeRTOS.h"
#include "queue.h"
#include "task.h"

#define DEBUG_MODULE "QUADC"
#include "autoconf.h"
#include "controller.h"
#include "controller_pid.h"
#include "debug.h"
#include "log.h"
#include "param.h"
#include "pm.h"
#include "quadc_stack.h"
#include "supervisor.h"

#ifdef CONFIG_ENABLE_THRUST_BAT_COMPENSATED
#error "turn CONFIG_ENABLE_THRUST_BAT_COMPENSATED off: it would take quadc's throttles for forces"
#endif
_Static_assert(_Generic((quadc_real)0, float: 1, default: 0), "export with --scalar float32");
_Static_assert(QUADC_ROTORS == STABILIZER_NR_OF_MOTORS, "export a vehicle with four rotors");
_Static_assert(RATE_MAIN_LOOP % QUADC_STACK_RATE == 0, "the stack's rate must divide 1000 Hz");

#ifndef FLIGHT_STACK_BYTES
#define FLIGHT_STACK_BYTES (QUADC_STACK_HAS_LAW ? 6144 : 3072)
#endif
#define TUNING_STACK_BYTES 4096
#define FLIGHT_PRIORITY 3  // below the stabilizer and the sensors, and above the Kalman filter
#define TUNING_PRIORITY 0  // takes turns with the idle task, which feeds the watchdog
#define STALL_STEPS 20     // ms without a command, after which the PID controller takes over
#define GYRO_DELAY 0.004f  // s: the firmware's 80 Hz filter, and the 1 ms until a command is used
#define DEGREE 0.017453293f
#define TURN 6.2831853f
#define GRAVITY 9.81f

// The stack's settings that are parameters: X(name, member of quadc_stack_settings).
#define BY_AXIS(X, name) X(name##_x, name[0]) X(name##_y, name[1]) X(name##_z, name[2])
// clang-format off
#define STACK_SETTINGS(X)                                                                 \
  X(mass, mass) X(gyro_delay, gyro_delay) X(max_tilt, max_tilt) X(max_speed, max_speed)   \
  X(position_p, position_p) X(velocity_p, velocity_p) X(tilt_p, tilt_p) X(yaw_p, yaw_p)   \
  BY_AXIS(X, rate_p) BY_AXIS(X, rate_i) BY_AXIS(X, rate_d) X(takeover_distance, takeover_distance)
// clang-format on

#define DECLARE(name, member) float name;
#define DECLARE_FOR_LAW(name, member) float law_##name;
typedef struct {
  STACK_SETTINGS(DECLARE)  // negative for the exported setting
  QUADC_LAW_SETTINGS(DECLARE_FOR_LAW)
} parameter_values;

// A flight lasts while the setpoints are of a kind that the stack follows.
typedef struct {
  uint32_t number;
  bool starts_in_air;
} flight_id;

typedef struct {
  flight_id flight;
  setpoint_t setpoint;
  state_t state;
  Axis3f gyro, acc;
  stabilizerStep_t step;
} sample;

typedef struct {
  uint32_t flight;
  stabilizerStep_t step;  // of the sample
  float throttles[QUADC_ROTORS];
} command;

static QueueHandle_t samples, commands, tunings;
static volatile parameter_values parameters;
static volatile bool is_ready;  // the self-test has passed, and there are gains
static quadc_stack_output output;
static uint8_t is_refused, is_flying, has_stalled, worst_delay;
static bool is_engaged, was_powered;

#define APPLY(name, member) \
  if (!(values.name < 0)) settings.member = (double)values.name;
#define APPLY_TO_LAW(name, member) settings.law.member = (double)values.law_##name;

/* Derive gains whenever a parameter has changed. */
static void tuning_task(void *unused) {
  static parameter_values values;
  static quadc_stack_settings settings;
  static quadc_stack_gains gains;
  for (bool is_first = true;; is_first = false, vTaskDelay(M2T(100))) {
    const parameter_values latest = parameters;
    if (!is_first && memcmp(&latest, &values, sizeof values) == 0) continue;
    values = latest;
    settings = quadc_stack_exported;
    STACK_SETTINGS(APPLY)
    QUADC_LAW_SETTINGS(APPLY_TO_LAW)
    const char *wrong = quadc_stack_tune(&settings, &gains);
    is_refused = wrong != NULL;
    if (wrong) DEBUG_PRINT("%s is out of range, so the gains are unchanged\n", wrong);
    if (!wrong) xQueueOverwrite(tunings, &gains);
  }
}

static float yaw_of(const quaternion_t *q) {
  return atan2f(2 * (q->w * q->z + q->x * q->y), 1 - 2 * (q->y * q->y + q->z * q->z));
}

/* The heading that follows `last`. A yaw rate never moves it far ahead of the vehicle's `yaw`. */
static float heading_for(const setpoint_t *wanted, float yaw, float last) {
  if (wanted->mode.yaw == modeAbs) return wanted->attitude.yaw * DEGREE;
  if (wanted->mode.quat == modeAbs) return yaw_of(&wanted->attitudeQuaternion);
  const float rate = wanted->mode.yaw == modeVelocity ? wanted->attitudeRate.yaw * DEGREE : 0;
  const float lead = remainderf(last + rate / QUADC_STACK_RATE - yaw, TURN);
  return yaw + fminf(fmaxf(lead, -1), 1);
}

/* The firmware's frames are quadc's. Only its Euler pitch has the other sign, and is not used. */
static quadc_stack_input input_from(const sample *s, float *heading) {
  const setpoint_t *wanted = &s->setpoint;
  const point_t *here = &s->state.position;
  const quaternion_t *q = &s->state.attitudeQuaternion;
  const float yaw = yaw_of(q), frame = wanted->velocity_body ? yaw : 0;
  const float cosine = cosf(frame), sine = sinf(frame);
  *heading = heading_for(wanted, yaw, *heading);
  return (quadc_stack_input){
      .fresh = QUADC_FROM_IMU | QUADC_FROM_STATE | QUADC_FROM_BATTERY | QUADC_FROM_SETPOINT,
      .request = QUADC_NO_REQUEST,
      .gyro = {s->gyro.x * DEGREE, s->gyro.y * DEGREE, s->gyro.z * DEGREE},
      .accel = {s->acc.x * GRAVITY, s->acc.y * GRAVITY, s->acc.z * GRAVITY},
      .position = {here->x, here->y, here->z},
      .velocity = {s->state.velocity.x, s->state.velocity.y, s->state.velocity.z},
      .attitude = {q->w, q->x, q->y, q->z},
      .battery = {pmGetBatteryVoltage(), 1},  // there is no gauge of the energy left
      .setpoint = {wanted->mode.x == modeAbs ? wanted->position.x : here->x,
                   wanted->mode.y == modeAbs ? wanted->position.y : here->y,
                   wanted->mode.z == modeAbs ? wanted->position.z : here->z,
                   cosine * wanted->velocity.x - sine * wanted->velocity.y,
                   sine * wanted->velocity.x + cosine * wanted->velocity.y, wanted->velocity.z,
                   wanted->acceleration.x, wanted->acceleration.y, wanted->acceleration.z,
                   *heading}};
}

/* Run one tick for each sample. A stack that fails its self-test never gives a command. */
static void flight_task(void *unused) {
  static quadc_stack stack;
  static quadc_stack_gains gains;
  static sample s;
  while (!quadc_stack_self_test(&stack)) vTaskDelay(portMAX_DELAY);
  xQueueReceive(tunings, &gains, portMAX_DELAY);
  is_ready = true;

  command c = {0};
  int request = QUADC_NO_REQUEST;
  float heading = 0;
  while (xQueueReceive(samples, &s, portMAX_DELAY)) {
    const bool is_new = s.flight.number != c.flight;
    if (is_new) {
      quadc_stack_start(&stack, s.flight.starts_in_air);
      request = s.flight.starts_in_air ? QUADC_OFFBOARD : QUADC_ARMED;
      heading = yaw_of(&s.state.attitudeQuaternion);
    }
    if (xQueueReceive(tunings, &gains, 0) || is_new) quadc_stack_change(&stack, &gains);

    // Each request is granted once in a flight, so that none overrides a failsafe.
    quadc_stack_input input = input_from(&s, &heading);
    input.request = request;
    quadc_stack_tick(&stack, &input, NULL, &output);
    if (!output.refusal) request = request == QUADC_ARMED ? QUADC_OFFBOARD : QUADC_NO_REQUEST;

    c.flight = s.flight.number;
    c.step = s.step;
    memcpy(c.throttles, output.throttles, sizeof c.throttles);
    xQueueOverwrite(commands, &c);
  }
}

// The firmware's STATIC_MEM macros would use its core-coupled memory, which is all but full.
#define MAKE_QUEUE(name, type)              \
  static StaticQueue_t name##_queue;        \
  static uint8_t name##_item[sizeof(type)]; \
  name = xQueueCreateStatic(1, sizeof(type), name##_item, &name##_queue)
#define START_TASK(run, title, bytes, priority)                                             \
  static StaticTask_t run##_block;                                                          \
  static StackType_t run##_stack[(bytes) / sizeof(StackType_t)];                            \
  xTaskCreateStatic(run, title, (bytes) / sizeof(StackType_t), NULL, priority, run##_stack, \
                    &run##_block)
#define RESET(name, member) parameters.name = -1;
#define RESET_FOR_LAW(name, member) parameters.law_##name = (float)quadc_stack_exported.law.member;

/* The firmware calls this at boot, and whenever stabilizer.controller selects it again. */
void controllerOutOfTreeInit(void) {
  controllerPidInit();
  is_engaged = false;
  was_powered = supervisorIsFlying();
  if (samples) return;

  STACK_SETTINGS(RESET)
  QUADC_LAW_SETTINGS(RESET_FOR_LAW)
  if (quadc_stack_exported.gyro_delay == QUADC_DERIVED) parameters.gyro_delay = GYRO_DELAY;
  MAKE_QUEUE(samples, sample);
  MAKE_QUEUE(commands, command);
  MAKE_QUEUE(tunings, quadc_stack_gains);
  START_TASK(flight_task, "QUADC", FLIGHT_STACK_BYTES, FLIGHT_PRIORITY);
  START_TASK(tuning_task, "QUADCTUNE", TUNING_STACK_BYTES, TUNING_PRIORITY);
}

/* The caller's stack is too small for the self-test, so this waits for the flight task's. */
bool controllerOutOfTreeTest(void) {
  for (int i = 0; i < 300 && !is_ready; i++) vTaskDelay(M2T(10));
  if (!is_ready) DEBUG_PRINT("the self-test or the first tuning failed\n");
  return is_ready && controllerPidTest();
}

/* The PID controller runs on every step, and flies whatever the stack does not. That includes the
 * empty setpoint, by which the commander and the supervisor stop the motors. */
void controllerOutOfTree(control_t *control, const setpoint_t *setpoint,
                         const sensorData_t *sensors, const state_t *state,
                         const stabilizerStep_t step) {
  static flight_id flight;
  static command latest;
  const bool is_followed = setpoint->mode.x != modeDisable && setpoint->mode.y != modeDisable &&
                           setpoint->mode.z != modeDisable;
  if (is_followed && !is_engaged) {
    flight = (flight_id){flight.number + 1, was_powered};
    latest = (command){.step = step};
    has_stalled = worst_delay = 0;
  }
  is_engaged = is_followed;

  if (is_engaged && !has_stalled) {
    command c;
    if (xQueueReceive(commands, &c, 0) && c.flight == flight.number) {
      latest = c;
      if (step - c.step > worst_delay) worst_delay = (uint8_t)(step - c.step);
    }
    if (RATE_DO_EXECUTE(QUADC_STACK_RATE, step)) {
      const sample s = {flight, *setpoint, *state, sensors->gyro, sensors->acc, step};
      xQueueOverwrite(samples, &s);
    }
    has_stalled = step - latest.step > STALL_STEPS;
    // A change of modes clears the PID's wound-up integrals, and on step 1 none of its loops runs.
    static const setpoint_t empty;
    if (has_stalled) controllerPid(control, &empty, sensors, state, 1);
  }

  controllerPid(control, setpoint, sensors, state, step);
  was_powered = control->thrust > 0;
  is_flying = is_engaged && !has_stalled;
  if (!is_flying) return;

  // Without battery compensation, a normalized force is the motor's duty cycle.
  control->controlMode = controlModeForce;
  memcpy(control->normalizedForces, latest.throttles, sizeof latest.throttles);
}

// The firmware would halt at boot on a group and a name of more than 24 characters together.
#define CHECK_NAME(name, member) \
  _Static_assert(sizeof #name <= 22, "shorten the law's " #name " to 21 characters");
QUADC_LAW_SETTINGS(CHECK_NAME)
QUADC_LAW_SIGNALS(CHECK_NAME)

#define PARAMETER(name, member) PARAM_ADD(PARAM_FLOAT, name, &parameters.name)
PARAM_GROUP_START(quadc)
STACK_SETTINGS(PARAMETER)
PARAM_GROUP_STOP(quadc)

LOG_GROUP_START(quadc)
LOG_ADD(LOG_UINT8, flying, &is_flying)
LOG_ADD(LOG_UINT8, stalled, &has_stalled)
LOG_ADD(LOG_UINT8, worst_delay, &worst_delay)
LOG_ADD(LOG_UINT8, refused, &is_refused)
LOG_ADD(LOG_INT32, state, &output.state)
LOG_ADD(LOG_INT32, cause, &output.cause)
LOG_ADD(LOG_FLOAT, thrust, &output.setpoint_thrust[0])
LOG_GROUP_STOP(quadc)

#if QUADC_STACK_HAS_LAW
#define LAW_PARAMETER(name, member) PARAM_ADD(PARAM_FLOAT, name, &parameters.law_##name)
PARAM_GROUP_START(law)
QUADC_LAW_SETTINGS(LAW_PARAMETER)
PARAM_GROUP_STOP(law)

#define LAW_SIGNAL(name, member) LOG_ADD(LOG_FLOAT, name, &output.law.member)
LOG_GROUP_START(law)
QUADC_LAW_SIGNALS(LAW_SIGNAL)
LOG_GROUP_STOP(law)
#endif
