/* What the page calls: simulations that Python laid out, each in a slot, flown by the same runner.
 */
#include "../../engine/runner/runner.c"

#define EXPORT(name) __attribute__((export_name(#name))) name

enum { SLOTS = 8, PAGE = 65536 };

extern const qc_engine qc_float64;

// The build writes these, in the extension's order of engines, by which a snapshot names its own.
extern const qc_engine *const qc_engines[QC_MAX_ENGINES];
extern const qc_compiled_law *const qc_laws[QC_MAX_ENGINES];

static qc_runner runners[SLOTS];
static qc_plant plants[SLOTS];
static qc_scenery scenery;
static const double *steady_wind;

/* Memory that is never given back. The page asks for all of it before it flies. */
void *EXPORT(reserve)(size_t bytes) {
  return (void *)(__builtin_wasm_memory_grow(0, bytes / PAGE + 1) * PAGE);
}

void EXPORT(set_world)(const qc_world_numbers *numbers, int boxes, int water, const void *gusts,
                       int gust_count, const double *wind) {
  const qc_box *first = (const qc_box *)(numbers + 1);
  scenery =
      (qc_scenery){numbers, first, first + boxes, gusts, boxes, water, gust_count, 0, 0, 0, 0};
  steady_wind = wind;
}

/* `memory` is a fresh copy of a snapshot, whose plant is in float64. */
void EXPORT(start)(int slot, double *memory, size_t plant, size_t pilot, int rotors, double *block,
                   int is_turbulent, uint64_t seed) {
  plants[slot] = (qc_plant){.engine = &qc_float64, .memory = memory, .record = memory + plant};
  qc_fleet *fleet = &plants[slot].fleet;
  *fleet = (qc_fleet){.count = 1, .rotors = rotors, .wind = {steady_wind, 0}, .scenery = scenery};
  fleet->scenery.is_turbulent = is_turbulent;
  fleet->scenery.seed = seed;
  const qc_i64 engine = ((const qc_pilot *)(memory + pilot))->engine;
  runners[slot] = (qc_runner){memory, block, plants + slot, 1, .laws = qc_laws + engine};
  runners[slot].engines[engine] = qc_engines[engine];
  qc_start(runners + slot);
}

/* Derive the stack's gains again, from settings with NaN for what is to be derived. */
void EXPORT(retune)(int slot, size_t place, double *settings, double *room) {
  const qc_runner *runner = runners + slot;
  const qc_pilot *pilot = (const qc_pilot *)(runner->memory + place);
  qc_tune(AT(runner->plants, parameters), (int)pilot->rotors, settings, room,
          (int *)(runner->memory + pilot->times));
  runner->engines[pilot->engine]->single->narrow(room, runner->memory + pilot->gains,
                                                 (size_t)qc_stack_sizes.gains);
}

int EXPORT(run_to)(int slot, int step) { return qc_run(runners + slot, step); }
void EXPORT(observe)(int slot) { qc_observe(runners + slot); }
