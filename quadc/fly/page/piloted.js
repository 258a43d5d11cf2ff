// The pilot's own flight, which keeps every input so that it can be flown again.

const ALIGNMENT_STEPS = 550; // of stillness, before the stack will arm
const STEPS_TO_ANSWER = 10;
const KEPT_STEPS = 3_600_000; // an hour; after that, nothing more is kept

class PilotedFlight extends Flight {
  /** `rates` has the stack's settings for Actual rates. It begins armed, and in `mode`. */
  constructor(core, vehicle, scalar, rates, mode) {
    super(core, 0, vehicle.snapshots[scalar]);
    Object.assign(this, { vehicle, scalar, rates });
    this.retune(rates);
    this.rows = [];
    this.onRows = (rows) => this.step <= KEPT_STEPS && this.rows.push(rows);
    this.requests = [];
    this.inputs = new Float64Array(5 * 4096); // the step and four sticks, at each change
    this.inputCount = 1;
    this.sticks = this.words.subarray(this.places.sticks, this.places.sticks + 4);
    this.restingHeight = this.value("position", 2);
    this.hasFlown = false;
    this.mishap = null;
    this.takeover = null; // why the cascade took over from the law

    this.advance(ALIGNMENT_STEPS);
    for (const request of ["arm", mode]) {
      this.request(request);
      this.advance(STEPS_TO_ANSWER);
    }
  }

  get speed() {
    return norm([0, 1, 2].map((i) => this.value("velocity", i)));
  }

  /** Whether something other than its rotors holds it still. */
  get isResting() {
    return this.speed < 0.05 && this.value("specific_force", 2) > 1 && this.throttle < 0.6 * this.vehicle.hover_throttle;
  }

  /** Any mishap ends the race, and not only a crash. */
  get laps() {
    return this.mishap?.laps ?? super.laps;
  }

  /** The motors' mean. */
  get throttle() {
    const first = this.places["cmd/throttle"], { rotors } = this.snapshot;
    return this.words.subarray(first, first + rotors).reduce((a, b) => a + b) / rotors;
  }

  /** Asks the stack for a state at its next tick, unless another request is waiting. */
  request(name) {
    if (this.count("request") >= 0) return;
    this.setCount("request", this.core.tables.requests[name]);
    this.requests.push([this.step, name]);
  }

  /** `source.sticksAt(step)` gives four sticks. No step allocates: the log is grown first. */
  fly(steps, source) {
    if (this.inputs.length < 5 * (this.inputCount + steps)) {
      const larger = new Float64Array(2 * this.inputs.length + 5 * steps);
      larger.set(this.inputs);
      this.inputs = larger;
    }
    for (let i = 0; i < steps && !this.hasDiverged; i++) {
      this.takeSticks(source.sticksAt(this.step));
      if (i === steps - 1) this.rememberPose();
      this.runTo(this.step + 1);
      this.watch();
    }
  }

  takeSticks(given) {
    const own = this.sticks;
    if (own[0] === given[0] && own[1] === given[1] && own[2] === given[2] && own[3] === given[3]) return;
    for (let i = 0; i < 4; i++) own[i] = given[i];
    if (this.step >= KEPT_STEPS) return;
    this.inputs[5 * this.inputCount] = this.step;
    for (let i = 0; i < 4; i++) this.inputs[5 * this.inputCount + 1 + i] = own[i];
    this.inputCount++;
  }

  /** By the step and not by the frame, so that the frame rate cannot change the flight. */
  watch() {
    this.hasFlown ||= this.value("position", 2) > this.restingHeight + 0.1;
    if (this.mishap) return;
    const why = this.core.tables.takeovers[this.count("cause")];
    if (why) this.takeover ??= why;
    const cause = this.crash ?? (this.hasDiverged ? "divergence" : null);
    const mode = this.mode, hasStopped = mode === "emergency_stop" || mode === "failsafe" || (mode === "disarmed" && this.hasFlown);
    if (!cause && !hasStopped) return;
    this.mishap = { step: this.step, laps: this.laps, cause: cause ?? (this.value("charge") < 0.02 ? "battery" : mode) };
    this.request("emergency_stop");
  }
}
