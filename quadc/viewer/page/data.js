// The replay that Python wrote into the page, with its arrays decoded.

const replay = JSON.parse(find("#data").textContent);
const { flights, plots, events } = replay;
const eventTimes = events.map((event) => event.time);
const duration = replay.end - replay.start;

const arrays = replay.arrays.map(
  ([width, base64]) => new (width === 4 ? Float32Array : Float64Array)(bytesOf(base64).buffer),
);

function decode(owner, ...keys) {
  for (const key of keys) owner[key] = arrays[owner[key]];
}

decode(replay, "moments", "boxes", "water");
for (const flight of flights) {
  decode(flight, "time", "height", "position", "attitude", "thrust", "rotorAxes", "setpoint");
  decode(flight, "wingPoses");
}
for (const line of plots.flatMap((plot) => plot.lines)) {
  decode(line, "time", "values", "peakTime", "peaks");
}

// The clock stops only at these. Every line has its trace's own row for each.
const { moments } = replay;

// Times this close are one moment: traces at different rates round theirs differently.
const INSTANT = replay.instant;

/** The last row at or before `time`, or -1. */
function rowAt(times, time) {
  let low = -1,
    high = times.length;
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time + INSTANT) low = middle;
    else high = middle;
  }
  return low;
}

/** The row that is in force at `time`, or -1 before the first and after the last. */
const rowInForce = (times, time) => (time > times.at(-1) + INSTANT ? -1 : rowAt(times, time));

const hasSampleAt = (times, time) => times[rowAt(times, time)] >= time - INSTANT;

/** The moments on each side of `time`. They are one, if it is a moment itself. */
function momentsAround(time) {
  const row = Math.max(rowAt(moments, time), 0);
  return [moments[row], moments[row + (moments[row] < time - INSTANT)] ?? moments[row]];
}

for (const event of events) event.moment = momentsAround(event.time)[1];

/** A line as it is drawn: its rows, with a thinned one's peaks among them. */
function curveOf({ time, values, peakTime, peaks }) {
  if (!peaks) return { time, values };
  const count = time.length + peaks.length;
  const curve = { time: new Float64Array(count), values: new Float64Array(count) };
  for (let row = 0, peak = 0; row + peak < count;) {
    const at = row + peak,
      next = replay.start + peakTime[peak];
    const isPeak = row === time.length || next < time[row];
    curve.time[at] = isPeak ? next : time[row];
    curve.values[at] = isPeak ? peaks[peak++] : values[row++];
  }
  return curve;
}

/** One row of an array that has `width` numbers a row. */
function rowOf(array, row, width) {
  const values = [];
  for (let i = 0; i < width; i++) values.push(array[row * width + i]);
  return values;
}

/** `value` in about six figures. */
function formatted(value) {
  const size = Math.abs(value);
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : value > 0 ? "inf" : "-inf";
  if (size >= 1e7 || (size > 0 && size < 1e-3)) return value.toExponential(1);
  return value.toFixed(clamp(5 - Math.floor(Math.log10(size || 1)), 0, 4));
}

const seconds = (time) => `${time.toFixed(replay.decimals)} s`;

/** A trace with no sample at `time` is read at its last one, and must say when that was. */
function stamp(times, time) {
  const row = rowInForce(times, time);
  return row < 0 || hasSampleAt(times, time) ? "" : `at ${seconds(times[row])}`;
}
