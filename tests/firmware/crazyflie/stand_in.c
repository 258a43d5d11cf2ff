/* A stabilizer loop for ctypes. The other tasks are coroutines, which get a turn each millisecond.
 */
#include "stand_in.h"

#include <string.h>
#include <ucontext.h>

static ucontext_t stabilizer, tasks[2], *running;
static int task_count;
int busy_ms;  // for which the other tasks get no turn

void xTaskCreateStatic(void (*run)(void *), const char *title, size_t words, void *argument,
                       int priority, StackType_t *stack, StaticTask_t *block) {
  static char stacks[2][1 << 18];
  ucontext_t *task = &tasks[task_count];
  getcontext(task);
  task->uc_stack = (stack_t){.ss_sp = stacks[task_count++], .ss_size = sizeof *stacks};
  makecontext(task, (void (*)(void))run, 0);
}

static void pass_a_millisecond(void) {
  if (running) {
    swapcontext(running, &stabilizer);
  } else if (busy_ms > 0) {
    busy_ms--;
  } else {
    for (int i = 0; i < task_count; i++) swapcontext(&stabilizer, running = &tasks[i]);
    running = NULL;
  }
}

void vTaskDelay(uint32_t ms) {
  while (ms--) pass_a_millisecond();
}

QueueHandle_t xQueueCreateStatic(int length, size_t size, void *item, StaticQueue_t *queue) {
  *queue = (StaticQueue_t){size, false, item};
  return queue;
}

int xQueueReceive(QueueHandle_t from, void *item, uint32_t wait) {
  while (!from->is_full && wait--) pass_a_millisecond();
  if (!from->is_full) return 0;
  memcpy(item, from->item, from->size);
  from->is_full = false;
  return 1;
}

void xQueueOverwrite(QueueHandle_t to, const void *item) {
  memcpy(to->item, item, to->size);
  to->is_full = true;
}

float pmGetBatteryVoltage(void) { return 3.54f; }
bool supervisorIsFlying(void) { return false; }

// This PID controller only passes on a pilot's thrust.
void controllerPidInit(void) {}
bool controllerPidTest(void) { return true; }
void controllerPid(control_t *control, const setpoint_t *setpoint, const sensorData_t *sensors,
                   const state_t *state, stabilizerStep_t step) {
  *control = (control_t){controlModeLegacy, setpoint->thrust};
}

#define XYZ(v) {.x = (v)[0], .y = (v)[1], .z = (v)[2]}

/* `sensed`: gyro, accelerometer, position, velocity and a quaternion, in the firmware's units.
 * `wanted`: the modes of x and y, of z, and of yaw; position, velocity, yaw or its rate, whether
 * the velocity is the body's, and thrust. */
void stabilize(const float sensed[16], const float wanted[12], float duties[4]) {
  static stabilizerStep_t step;
  const sensorData_t sensors = {.gyro = XYZ(sensed), .acc = XYZ(sensed + 3)};
  const float *q = sensed + 12;
  state_t state = {.position = XYZ(sensed + 6),
                   .velocity = XYZ(sensed + 9),
                   .attitudeQuaternion = {.w = q[0], .x = q[1], .y = q[2], .z = q[3]}};
  setpoint_t setpoint = {.mode = {.x = wanted[0], .y = wanted[0], .z = wanted[1], .yaw = wanted[2]},
                         .position = XYZ(wanted + 3),
                         .velocity = XYZ(wanted + 6),
                         .attitude.yaw = wanted[9],
                         .attitudeRate.yaw = wanted[9],
                         .velocity_body = wanted[10] != 0,
                         .thrust = wanted[11]};
  control_t control;
  controllerOutOfTree(&control, &setpoint, &sensors, &state, ++step);
  const bool is_forces = control.controlMode == controlModeForce;
  for (int i = 0; i < 4; i++) {
    duties[i] = is_forces ? control.normalizedForces[i] : control.thrust / UINT16_MAX;
  }
  pass_a_millisecond();
}
