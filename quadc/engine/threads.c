/* Shares a fleet's blocks among threads. A helper waits a moment for the next call and then ends,
 * so a loop of calls starts its threads once, and an idle program has none. */
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "engine.h"

enum {
  MAX_HELPERS = 1023,
  SHARES_A_PART = 16,          // small shares let a prompt thread take over from a late one
  BLOCK_STEPS_A_THREAD = 400,  // about what it costs to start one
  SOFTWARE_COST = 16,          // of a software step, in hardware steps
  BLOCKS_A_TILE = 16,          // whose states stay in the cache through a sequence
  WAIT_NANOSECONDS = 200000
};

typedef struct job job;
typedef struct part part;

// A desk is null with no helper at it. Otherwise it holds WAITING, WORKING or a part on offer.
typedef _Atomic(part *) desk;

// Each thread starts on its own blocks, which its cache may still hold from the last call.
struct part {
  _Alignas(64) atomic_size_t next;
  size_t end;
  job *whole;
  desk *offered_at;
};

struct job {
  const qc_engine *engine;
  qc_step_blocks *step_blocks;
  const qc_fleet *fleet;
  const qc_order *order;
  const qc_sequence *sequence;
  part *parts;
  size_t part_count, share;
  atomic_size_t helpers_done;
};

static desk desks[MAX_HELPERS];
static part marks[2];
static part *const WAITING = &marks[0], *const WORKING = &marks[1];

static int swap_if(desk *at, part *expected, part *wanted) {
  return atomic_compare_exchange_strong(at, &expected, wanted);
}

static void take_blocks(const job *j, size_t first, size_t end) {
  if (!j->sequence) j->step_blocks(j->fleet, j->order, first, end);
  for (size_t tile = first; j->sequence && tile < end; tile += BLOCKS_A_TILE) {
    const size_t tile_end = tile + BLOCKS_A_TILE < end ? tile + BLOCKS_A_TILE : end;
    qc_order order = *j->order;
    qc_reading reading = j->sequence->reading;
    for (size_t i = 0; i < j->sequence->length; i++) {
      j->step_blocks(j->fleet, &order, tile, tile_end);
      j->engine->read_vectors(j->fleet, &reading, tile, tile_end);
      order.commands = (const char *)order.commands + j->sequence->command_stride;
      reading.rows = (char *)reading.rows + j->sequence->reading_stride;
    }
  }
}

static void take_shares(const part *own) {
  const job *j = own->whole;
  for (size_t i = 0; i < j->part_count; i++) {
    part *p = &j->parts[((size_t)(own - j->parts) + i) % j->part_count];
    for (size_t first; (first = atomic_fetch_add(&p->next, j->share)) < p->end;) {
      const size_t end = first + j->share < p->end ? first + j->share : p->end;
      take_blocks(j, first, end);
    }
  }
}

static int64_t nanoseconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void *help(void *argument) {
  desk *own = argument;
  for (int64_t leaves_at = nanoseconds_now() + WAIT_NANOSECONDS;;) {
    part *offer = atomic_load(own);
    if (offer == WAITING) {
      if (nanoseconds_now() > leaves_at && swap_if(own, WAITING, NULL)) return NULL;
      sched_yield();
    } else if (swap_if(own, offer, WORKING)) {
      take_shares(offer);
      atomic_store(own, WAITING);
      atomic_fetch_add(&offer->whole->helpers_done, 1);  // after which the job may be gone
      leaves_at = nanoseconds_now() + WAIT_NANOSECONDS;
    }
  }
}

// The child of a fork has none of the helpers.
static void clear_desks(void) {
  for (int i = 0; i < MAX_HELPERS; i++) atomic_store(&desks[i], NULL);
}

static void watch_forks(void) { pthread_atfork(NULL, NULL, clear_desks); }

/* Returns the desk that now holds the offer, or null if the system has no thread to give. */
static desk *offer_part(part *offer, desk *from) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  for (desk *at = from; at < desks + MAX_HELPERS; at++) {
    if (swap_if(at, WAITING, offer)) return at;
    if (!swap_if(at, NULL, offer)) continue;
    pthread_t helper;
    if (pthread_create(&helper, NULL, help, at) == 0) {
      pthread_detach(helper);
      return at;
    }
    atomic_store(at, NULL);
    break;
  }
  return NULL;
}

static size_t threads_worth_using(const job *j, size_t blocks, int threads) {
  const double length = j->sequence ? (double)j->sequence->length : 1;
  const double cost = length * (j->engine->is_software ? SOFTWARE_COST : 1);
  double count = (double)blocks * (double)j->order->steps * cost / BLOCK_STEPS_A_THREAD;
  if (count > threads) count = threads;
  if (count > (double)blocks) count = (double)blocks;
  if (count > MAX_HELPERS + 1) count = MAX_HELPERS + 1;
  return count < 1 ? 1 : (size_t)count;
}

static void share_out(job *j, size_t blocks) {
  part *parts = j->parts;
  j->share = blocks / (j->part_count * SHARES_A_PART) + 1;
  for (size_t i = 0; i < j->part_count; i++) {
    atomic_init(&parts[i].next, blocks * i / j->part_count);
    parts[i].end = blocks * (i + 1) / j->part_count;
    parts[i].whole = j;
  }

  size_t offered = 1, accepted = 0;
  for (desk *at = desks; offered < j->part_count && (at = offer_part(&parts[offered], at)); at++) {
    parts[offered++].offered_at = at;
  }
  take_shares(&parts[0]);

  // An offer that is still on its desk is taken back, so a late helper delays nobody.
  for (size_t i = 1; i < offered; i++)
    accepted += !swap_if(parts[i].offered_at, &parts[i], WAITING);
  while (atomic_load(&j->helpers_done) < accepted) sched_yield();
}

void qc_step_fleet(const qc_engine *engine, qc_step_blocks *step_blocks, const qc_fleet *fleet,
                   const qc_order *order, const qc_sequence *sequence, int threads) {
  const size_t lanes = (size_t)engine->lanes, blocks = (fleet->count + lanes - 1) / lanes;
  job j = {engine, step_blocks, fleet, order, sequence, NULL, 0, 0, 0};
  j.part_count = threads_worth_using(&j, blocks, threads);
  if (j.part_count > 1) j.parts = aligned_alloc(_Alignof(part), j.part_count * sizeof(part));
  if (j.parts) {
    share_out(&j, blocks);
    free(j.parts);
  } else {
    take_blocks(&j, 0, blocks);
  }
}
