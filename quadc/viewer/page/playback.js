// What is being looked at. Changes go through `update`, which draws once before the next paint.

const SPEEDS = [0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500];
const WHOLE_TIME = duration > 0 ? [replay.start, replay.end] : [replay.start - 1, replay.end + 1];

const state = {
  time: replay.time ?? replay.start, // on the clock: always one of the moments
  playhead: replay.time ?? replay.start, // the same, but it glides between them in play
  playing: false,
  speed: replay.speed ?? (duration < 2 ? 0.25 : 1),
  span: WHOLE_TIME, // the times that the plots cover
  focus: 0, // the flight that the camera follows and the arrow keys step through
  follow: flights.every((flight) => flight.counterpart === 0),
  top: false,
  azimuth: -2.6,
  elevation: 0.38,
  zoom: 1,
};

const painters = [];
let isFrameDue = false;
let playedUntil = null; // on the browser's clock

function update(changes = {}) {
  Object.assign(state, changes);
  if (!isFrameDue) requestAnimationFrame(paintFrame);
  isFrameDue = true;
}

function paintFrame(now) {
  isFrameDue = false;
  if (state.playing) {
    // A hidden tab gets no frames, and should not skip ahead when it returns.
    const elapsed = Math.min(now - (playedUntil ?? now), 250) / 1000;
    const playhead = Math.min(state.playhead + elapsed * state.speed, replay.end);
    keepInView(playhead);
    update({ playhead, time: momentsAround(playhead)[0], playing: playhead < replay.end });
  }
  playedUntil = state.playing ? now : null;
  for (const paint of painters) paint();
}

function keepInView(time) {
  const [from, to] = state.span;
  if (time < from || time > to) showSpan(time - (to - from) * (time > to ? 0.1 : 0.9), to - from);
}

/** At the nearest moment. */
function pauseAt(wanted) {
  const [before, after] = momentsAround(wanted);
  const time = wanted - before < after - wanted ? before : after;
  keepInView(clamp(wanted, replay.start, replay.end));
  update({ playing: false, time, playhead: time });
}

function togglePlaying() {
  if (state.playing) return pauseAt(state.time);
  if (state.time >= moments.at(-1)) pauseAt(replay.start);
  update({ playing: true });
}

/** Move by the followed flight's samples, or by any moment where it has none left. */
function stepBy(count) {
  const { time } = flights[state.focus],
    direction = Math.sign(count);
  const ahead = moments.filter((moment) => (moment - state.time) * direction > INSTANT);
  if (count < 0) ahead.reverse();
  const own = rowInForce(time, state.time) < 0 ? [] : ahead.filter((t) => hasSampleAt(time, t));
  const stops = own.length ? own : ahead;
  pauseAt(stops[Math.min(Math.abs(count), stops.length) - 1] ?? state.time);
}

function changeSpeed(direction) {
  const speed =
    direction > 0 ? SPEEDS.find((s) => s > state.speed) : SPEEDS.findLast((s) => s < state.speed);
  update({ speed: speed ?? state.speed });
}

function showEvent(event) {
  update({ focus: event.flight });
  pauseAt(event.moment);
}

function jumpToEvent(direction) {
  const isBeyond = ({ moment }) => (moment - state.time) * direction > INSTANT;
  const event = direction > 0 ? events.find(isBeyond) : events.findLast(isBeyond);
  if (event) showEvent(event);
}

function showSpan(from, wantedLength) {
  const length = Math.max(wantedLength, duration * 1e-6);
  const start = clamp(from, replay.start, replay.end - length);
  update({ span: length < duration && duration > 0 ? [start, start + length] : WHOLE_TIME });
}

function zoomTime(factor, about = state.time) {
  const [from, to] = state.span;
  showSpan(about - (about - from) * factor, (to - from) * factor);
}

const showWholeTime = () => update({ span: WHOLE_TIME });
