// The WebAssembly core, and a simulation in one of its slots. Python laid each one out as words.

const PAUSED = -1, FULL = -2;
const SLOTS = 8;
const ROOM_WORDS = 1024; // for settings, and for gains

async function inflated(base64) {
  const stream = new Blob([bytesOf(base64)]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).arrayBuffer();
}

class Core {
  /** Takes all the memory that it will ever need, so that no view of it goes stale. */
  constructor(instance, data) {
    this.calls = instance.exports;
    this.tables = data.tables;
    const snapshots = [...data.vehicles.flatMap((each) => Object.values(each.snapshots)), ...data.rivals.map((each) => each.snapshot)];
    const most = (size) => Math.max(...snapshots.map(size));
    const reserve = (bytes) => this.calls.reserve(bytes);
    this.slots = Array.from({ length: SLOTS }, () => ({
      words: reserve(most((each) => each.words.length)),
      block: reserve(8 * this.tables.block_rows * most((each) => each.columns.length)),
    }));
    this.room = reserve(16 * ROOM_WORDS);

    const world = data.scenery;
    const [numbers, gusts, wind] = [world.numbers, world.gusts, world.wind].map((base64) => {
      const bytes = bytesOf(base64), address = reserve(bytes.length);
      this.write(address, bytes);
      return address;
    });
    this.calls.set_world(numbers, world.boxes, world.water, gusts, world.gust_count, wind);
  }

  write(address, bytes) {
    new Uint8Array(this.calls.memory.buffer).set(bytes, address);
  }

  numbersAt(address, count) {
    return new Float64Array(this.calls.memory.buffer, address, count);
  }
}

class Flight {
  constructor(core, slot, snapshot) {
    Object.assign(this, { core, slot, snapshot, places: snapshot.places });
    const bytes = bytesOf(snapshot.words), { words, block } = core.slots[slot];
    core.write(words, bytes);
    this.words = core.numbersAt(words, bytes.length / 8);
    this.counts = new Int32Array(this.words.buffer, words, bytes.length / 4);
    this.block = core.numbersAt(block, core.tables.block_rows * snapshot.columns.length);
    this.step = 0;
    this.hasDiverged = false;
    this.onRows = null;
    this.before = new Float64Array(10); // the state's first numbers, a step ago

    const seed = snapshot.turbulence_seed;
    core.calls.start(slot, words, snapshot.plant, snapshot.pilot, snapshot.rotors, block, seed !== null, BigInt(seed ?? 0));
    this.runTo(0);
    this.rememberPose();
  }

  /** A signal's number. */
  value(name, index = 0) {
    return this.words[this.places[name] + index];
  }

  count(name) {
    return this.counts[2 * this.places[name]];
  }

  setCount(name, value) {
    this.counts[2 * this.places[name]] = value;
    this.counts[2 * this.places[name] + 1] = 0;
  }

  get mode() {
    return this.core.tables.states[this.value("stack/state")];
  }

  get laps() {
    return {
      next_gate: this.value("laps/next_gate"),
      count: this.value("laps/count"),
      time: this.value("laps/time"),
      last: this.value("laps/last"),
      best: this.value("laps/best"),
    };
  }

  /** The first crash's cause, or null. */
  get crash() {
    const { crashes, crash_shift } = this.core.tables;
    return crashes[(this.count("bits") >> crash_shift) & 3];
  }

  runTo(step) {
    while (!this.hasDiverged) {
      const outcome = this.core.calls.run_to(this.slot, step);
      if (outcome === PAUSED) break;
      if (outcome === FULL) this.drain();
      else this.hasDiverged = true;
    }
    this.step = this.count("step");
  }

  /** Empties the runner's block of rows. Its notes are only for events, and are dropped. */
  drain() {
    const rows = this.count("rows") - this.count("block_start");
    this.onRows?.(this.block.slice(0, rows * this.snapshot.columns.length));
    this.setCount("block_start", this.count("rows"));
    this.setCount("note_start", this.count("note_count"));
  }

  rememberPose() {
    for (let i = 0; i < 10; i++) this.before[i] = this.words[this.places.position + i];
  }

  advance(steps) {
    if (steps < 1) return;
    this.runTo(this.step + steps - 1);
    this.rememberPose();
    this.runTo(this.step + 1);
  }

  /** Position and attitude, this share of the way from the last step but one to the last. */
  pose(share) {
    const ends = (places) => [places.map((i) => this.before[i]), places.map((i) => this.value("position", i))];
    return { position: mix(...ends([0, 1, 2]), share), attitude: mixAttitudes(...ends([6, 7, 8, 9]), share) };
  }

  /** Derives the stack's gains again, with these settings by name. */
  retune(given) {
    const { core, snapshot } = this, settings = core.numbersAt(core.room, ROOM_WORDS);
    core.write(core.room, bytesOf(snapshot.settings));
    for (const [name, values] of Object.entries(given)) settings.set(values, core.tables.settings[name]);
    core.calls.retune(this.slot, snapshot.pilot, core.room, core.room + 8 * ROOM_WORDS);
  }
}
