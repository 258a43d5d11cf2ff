/* A simulation lives in one array of 8-byte words, which the host lays out: signals, and a record
 * for each component's settings and state. A copy of the array is a snapshot of the whole run.
 *
 * Signals, sensors and actuators are float64, whatever type the vehicles fly in. */
#ifndef QC_COMPONENTS_RECORD_H
#define QC_COMPONENTS_RECORD_H

#include "../scalars/float64.h"
//
#include "../math/noise.h"
#include "../math/trigonometry.h"

typedef long long qc_i64;

// A record's fields are listed once, as X(kind, name), for the struct and for the host.
typedef double qc_field_NUMBER;
typedef qc_i64 qc_field_COUNT;
typedef qc_i64 qc_field_PLACE;  // an index into the array
typedef qc_u64 qc_field_KEY;    // of noise
typedef vec3 qc_field_VECTOR;

#define QC_RECORD_FIELD(kind, name) qc_field_##kind name;
#define QC_RECORD(name, FIELDS) \
  typedef struct QC_MAY_ALIAS { \
    FIELDS(QC_RECORD_FIELD)     \
  } qc_##name

// What a component is told each time that it runs.
typedef struct {
  double *memory;
  qc_i64 step;
  double dt;
  double elapsed;  // s, since it was last due
  int is_due;      // a sensor may run on every step, and publishes only when due
} qc_moment;

// For a sensor whose record has the world's `box_count`, and its `box_tree` or 0.
#define BOXES_ON_RAY(sensor, memory, origin, direction, reach, near)                             \
  find_boxes_on_ray((sensor)->box_tree ? (const qc_box_node *)(memory + (sensor)->box_tree) : 0, \
                    (int)(sensor)->box_count, origin, direction, reach, near)

#endif
