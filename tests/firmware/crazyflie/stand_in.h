/* The least of FreeRTOS and of the Crazyflie's firmware that examples/crazyflie needs on a host.
 * The test makes each header that the example includes an alias of this one. */
#ifndef STAND_IN_H
#define STAND_IN_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

// Tasks and queues
typedef uint32_t StackType_t, StaticTask_t;
typedef struct {
  size_t size;
  bool is_full;
  void *item;
} StaticQueue_t, *QueueHandle_t;
QueueHandle_t xQueueCreateStatic(int length, size_t size, void *item, StaticQueue_t *queue);
int xQueueReceive(QueueHandle_t from, void *item, uint32_t wait);
void xQueueOverwrite(QueueHandle_t to, const void *item);
void vTaskDelay(uint32_t ms);
void xTaskCreateStatic(void (*run)(void *), const char *title, size_t words, void *argument,
                       int priority, StackType_t *stack, StaticTask_t *block);
#define portMAX_DELAY UINT32_MAX
#define M2T(ms) (ms)
#define DEBUG_PRINT printf

// Parameters and log variables become pointers, such as `param_stiffness` and `log_state`.
#define PARAM_ADD(type, name, address) volatile void *param_##name = address;
#define LOG_ADD(type, name, address) void *log_##name = address;
#define PARAM_GROUP_START(group)
#define PARAM_GROUP_STOP(group)
#define LOG_GROUP_START(group)
#define LOG_GROUP_STOP(group)

float pmGetBatteryVoltage(void);
bool supervisorIsFlying(void);

// The controller's interface
#define STABILIZER_NR_OF_MOTORS 4
#define RATE_MAIN_LOOP 1000
#define RATE_DO_EXECUTE(hz, step) ((step) % (RATE_MAIN_LOOP / (hz)) == 0)
enum { modeDisable, modeAbs, modeVelocity };
enum { controlModeLegacy, controlModeForce };
typedef uint32_t stabilizerStep_t;
typedef struct {
  float x, y, z;
} Axis3f, point_t;
typedef struct {
  float x, y, z, w;
} quaternion_t;
typedef struct {
  Axis3f acc, gyro;
} sensorData_t;
typedef struct {
  point_t position, velocity;
  quaternion_t attitudeQuaternion;
} state_t;
typedef struct {
  point_t position, velocity, acceleration;
  struct {
    float yaw;
  } attitude, attitudeRate;
  quaternion_t attitudeQuaternion;
  float thrust;
  bool velocity_body;
  struct {
    int x, y, z, yaw, quat;
  } mode;
} setpoint_t;
typedef struct {
  int controlMode;
  float thrust, normalizedForces[4];
} control_t;

typedef void controller_function(control_t *, const setpoint_t *, const sensorData_t *,
                                 const state_t *, stabilizerStep_t);
controller_function controllerPid, controllerOutOfTree;
void controllerPidInit(void), controllerOutOfTreeInit(void);
bool controllerPidTest(void), controllerOutOfTreeTest(void);

#endif
