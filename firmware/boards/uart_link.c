/* A flight board whose clock, sensors and motors are a simulator at the other end of the UART.
 *
 * Each message is numbered, and gets one reply. Only a START, or the next in order, is acted on: a
 * repeated one gets its reply again, and anything else is answered with AGAIN. So a damaged or
 * missing byte costs time, and changes nothing. `quadc/firmware/link.py` is the other end. */
#include <stddef.h>
#include <string.h>

#include "../runtime/frames.h"
#include "../runtime/meter.h"
#include "flight_board.h"

enum { AGAIN, START, ROUTE, SEGMENT, TICK, REPORT, GAINS };
enum { MAX_SEGMENTS = 160 / sizeof(quadc_real), MAX_LAP_TICKS = 1 << 29, MAX_WAIT_TICKS = 1 << 28 };
enum { METRES_BYTES = QUADC_STACK_HAS_ORIGIN * 7 * sizeof(int) };
enum {
  INPUT_BYTES = offsetof(quadc_stack_input, setpoint) + sizeof((quadc_stack_input *)0)->setpoint -
      2 * sizeof(int),
  INPUT_NUMBERS = INPUT_BYTES / sizeof(quadc_stack_number)
};

// `index` is whether a START is in flight; a SEGMENT's place; or a TICK's fresh sources, and in its
// top four bits its request plus 1.
typedef struct {
  uint32_t number;
  uint16_t kind, index;
} header;

static struct {
  header head;
  union {
    quadc_route route;
    quadc_segment segment;
    quadc_stack_gains gains;
    struct {
      uint64_t changed;  // a bit for each of the input's numbers; only those that changed follow
      uint8_t numbers[INPUT_BYTES + METRES_BYTES];  // and then the input's whole metres
    } tick;
  } body;
  uint8_t check[FRAME_CHECK_BYTES];
} message;

static struct {
  header head;
  union {
    quadc_stack_output output;
    struct {
      uint32_t worst_instructions, stack_bytes, worst_in_the_law;
    } report;
  } body;
  uint8_t check[FRAME_CHECK_BYTES];
} reply;

static size_t reply_size;
static quadc_stack_number numbers[INPUT_NUMBERS];
static quadc_route route;
static quadc_segment segments[MAX_SEGMENTS];
static const quadc_path path = {&route, segments};
static uint32_t tick_began, worst_ticks, worst_law_ticks;

#if QUADC_STACK_HAS_LAW
// The linker puts this between the stack and its law.
int __real_quadc_stack_law(const void *call);
int __wrap_quadc_stack_law(const void *call) {
  const uint32_t began = meter_now();
  const int kind = __real_quadc_stack_law(call);
  const uint32_t ticks = ticks_since(began);
  if (ticks > worst_law_ticks) worst_law_ticks = ticks;
  return kind;
}
#endif

static void answer(size_t body_size) {
  reply.head = message.head;
  reply_size = sizeof(header) + body_size;
  send_frame(&reply, reply_size);
}

static void ask_again(void) {
  uint8_t again[sizeof(header) + FRAME_CHECK_BYTES] = {0};
  send_frame(again, sizeof(header));
}

// Whether the message's body holds only finite numbers, between these two offsets.
static int is_finite_between(size_t start, size_t end) {
  for (quadc_real number; start < end; start += sizeof number) {
    memcpy(&number, (const uint8_t *)&message.body + start, sizeof number);
    if (!quadc_stack_is_finite(number)) return 0;
  }
  return 1;
}

static int has_sound_gains(void) {
  const quadc_stack_gains *gains = &message.body.gains;
  for (size_t i = 0; i < sizeof gains->ticks / sizeof(int); i++) {
    if (gains->ticks[i] < 1 || gains->ticks[i] > MAX_WAIT_TICKS) return 0;
  }
  return is_finite_between(0, sizeof gains->numbers);
}

static int is_well_formed(size_t size) {
  const size_t body = size - sizeof(header);
  switch (size < sizeof(header) ? AGAIN : message.head.kind) {
    case START:
    case REPORT:
      return body == 0;
    case ROUTE:
      return body == sizeof route && (unsigned)message.body.route.segment_count <= MAX_SEGMENTS &&
             (unsigned)message.body.route.lap_ticks <= MAX_LAP_TICKS &&
             is_finite_between(offsetof(quadc_route, pace),
                               offsetof(quadc_route, twice) + sizeof route.twice);
    case SEGMENT:
      return body == sizeof segments[0] && message.head.index < MAX_SEGMENTS &&
             is_finite_between(offsetof(quadc_segment, pace),
                               offsetof(quadc_segment, points) + sizeof segments->points);
    case GAINS:
      return body == sizeof message.body.gains && has_sound_gains();
    case TICK:
      return message.body.tick.changed >> INPUT_NUMBERS == 0 &&
             body == sizeof(uint64_t) +
                         (size_t)__builtin_popcountll(message.body.tick.changed) *
                             sizeof(quadc_stack_number) +
                         METRES_BYTES;
    default:
      return 0;
  }
}

static int next_message(void) {
  const int has_started = reply_size > 0;
  if (!is_well_formed(receive_frame(&message, sizeof message))) {
    ask_again();
  } else if (message.head.kind == START ||
             (has_started && message.head.number == reply.head.number + 1)) {
    return message.head.kind;
  } else if (has_started && message.head.number == reply.head.number) {
    send_frame(&reply, reply_size);
  } else {
    ask_again();
  }
  return AGAIN;
}

board_event board_wait(void) {
  for (;;) {
    switch (next_message()) {
      case START:
        start_meter();
        worst_ticks = worst_law_ticks = 0;
        memset(&route, 0, sizeof route);
        memset(numbers, 0, sizeof numbers);
        answer(0);
        return message.head.index ? BOARD_RESTART_IN_FLIGHT : BOARD_RESTART;
      case ROUTE:
        route = message.body.route;
        answer(0);
        break;
      case SEGMENT:
        segments[message.head.index] = message.body.segment;
        answer(0);
        break;
      case REPORT:
        reply.body.report.worst_instructions = instructions_in(worst_ticks);
        reply.body.report.worst_in_the_law = instructions_in(worst_law_ticks);
        reply.body.report.stack_bytes = stack_used();
        answer(sizeof reply.body.report);
        break;
      case GAINS:
        board_gains = &message.body.gains;
        answer(0);
        return BOARD_CHANGE;
      case TICK:
        return BOARD_TICK;
    }
  }
}

const quadc_path *board_read(quadc_stack_input *input) {
  const uint8_t *next = message.body.tick.numbers;
  for (int i = 0; i < INPUT_NUMBERS; i++) {
    if (!(message.body.tick.changed >> i & 1)) continue;
    memcpy(numbers + i, next, sizeof *numbers);
    next += sizeof *numbers;
  }
  memcpy((uint8_t *)(input + 1) - METRES_BYTES, next, METRES_BYTES);
  input->fresh = message.head.index & 0xFFFu;
  input->request = (message.head.index >> 12) - 1;
  memcpy((uint8_t *)input + offsetof(quadc_stack_input, gyro), numbers, sizeof numbers);
  tick_began = meter_now();
  return &path;
}

void board_write(const quadc_stack_output *output) {
  const uint32_t ticks = ticks_since(tick_began);
  if (ticks > worst_ticks) worst_ticks = ticks;
  reply.body.output = *output;
  answer(sizeof *output);
}
