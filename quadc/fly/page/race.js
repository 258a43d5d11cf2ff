// The flights together, in fixed steps of 1 ms.

const LONGEST_CATCH_UP = 250; // ms
const STEPS_BETWEEN_REQUESTS = 200;

class Race {
  /** `source.sticksAt(step)` gives the pilot's sticks. */
  constructor(core, data, settings, source) {
    Object.assign(this, { core, data, settings, source });
    // The last and best laps outlive a flight: the pilot's in each vehicle, and each computer pilot's.
    this.ownTimes = new Map();
    this.rivalTimes = new Map();
    this.restart();
  }

  restart() {
    const { core, data, settings } = this;
    if (this.pilot?.hasFlown) this.lastTrace = takeTrace(this.pilot);
    const vehicle = data.vehicles.find((each) => each.id === settings.vehicle);
    const scalar = settings.scalar in vehicle.snapshots ? settings.scalar : "float32";
    this.pilot = new PilotedFlight(core, vehicle, scalar, actualRates(settings), settings.mode);
    this.rivals = data.rivals.slice(0, settings.rivals).map((_, index) => this.newRival(index));
    this.owed = 0; // ms not yet flown, under one step
    this.askedAt = this.pilot.step;
  }

  newRival(index) {
    const flight = new Flight(this.core, index + 1, this.data.rivals[index].snapshot);
    flight.advance(490); // to just before it arms
    return flight;
  }

  /** The present flight's, or the one before if this has not left the ground. */
  get trace() {
    return this.pilot.hasFlown ? takeTrace(this.pilot) : this.lastTrace;
  }

  /** Flies what this many milliseconds need. The computer pilots wait for the take-off. */
  frame(elapsed) {
    this.owed += Math.min(Math.max(elapsed, 0), LONGEST_CATCH_UP);
    const steps = Math.floor(this.owed), { pilot, rivals } = this;
    this.owed -= steps;
    // The stack refuses a manual mode on the ground until the throttle is low.
    const isDue = pilot.step - this.askedAt >= STEPS_BETWEEN_REQUESTS;
    if (pilot.mode !== this.settings.mode && !pilot.mishap && isDue) {
      pilot.request(this.settings.mode);
      this.askedAt = pilot.step;
    }
    pilot.fly(steps, this.source);
    keepTimes(this.ownTimes, pilot.vehicle.id, pilot.laps);
    for (let i = 0; pilot.hasFlown && i < rivals.length; i++) {
      const rival = rivals[i];
      rival.advance(steps);
      keepTimes(this.rivalTimes, i, rival.laps);
      if (rival.crash || rival.hasDiverged || rival.value("charge") < 0.03) rivals[i] = this.newRival(i);
    }
  }
}

function keepTimes(times, key, { count, last, best }) {
  if (count) times.set(key, { last, best: Math.min(best, times.get(key)?.best ?? best) });
}

function actualRates({ centerRate, maxRate, expo }) {
  return { center_rate_deg: [...centerRate], max_rate_deg: [...maxRate], expo: [...expo] };
}
