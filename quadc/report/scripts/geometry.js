// Vectors, attitudes, shapes and the camera. Axes are always forward, left and up, in the world.

const UP = [0, 0, 1];
const UNIT_AXES = [[1, 0, 0], [0, 1, 0], UP];

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const add = (a, b, times = 1) => [a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]];
const minus = (a, b) => add(a, b, -1);
const scaled = (a, times) => a.map((value) => value * times);
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];
const norm = (a) => Math.hypot(...a);
const unit = (a) => scaled(a, 1 / (norm(a) || 1));
const mix = (a, b, share) => a.map((value, i) => value + share * (b[i] - value));

function rotated([w, ...axis], vector) {
  const twice = scaled(cross(axis, vector), 2);
  return add(add(vector, twice, w), cross(axis, twice));
}

/** q and -q are one attitude, so mix towards the nearer. */
function mixAttitudes(from, to, share) {
  const sense = from[0] * to[0] + dot(from.slice(1), to.slice(1)) < 0 ? -1 : 1;
  return unit(mix(from, scaled(to, sense), share));
}

function levelAxes(yaw) {
  const forward = [Math.cos(yaw), Math.sin(yaw), 0];
  return [forward, cross(UP, forward), UP];
}

/** With the nose raised by `angle`. */
function tilted([forward, left, up], angle) {
  const raised = add(scaled(forward, Math.cos(angle)), up, Math.sin(angle));
  return [raised, left, cross(raised, left)];
}

/** Its corners, counter-clockwise about `axis`. */
function circle(centre, axis, radius, sides = 32) {
  const u = unit(cross(axis, Math.abs(axis[0]) < 0.9 ? [1, 0, 0] : [0, 1, 0]));
  const v = unit(cross(axis, u));
  return Array.from({ length: sides }, (_, i) => {
    const angle = (2 * Math.PI * i) / sides;
    return add(add(centre, u, radius * Math.cos(angle)), v, radius * Math.sin(angle));
  });
}

/** The corners of a rectangle that reaches `u` and `v` to each side. */
function rectangleAround(centre, u, v) {
  const [front, back] = [add(centre, u), minus(centre, u)];
  return [add(front, v), add(back, v), minus(back, v), minus(front, v)];
}

/** Each is counter-clockwise from outside. The box is turned by a `yaw`, or has its own `axes`. */
function boxFaces({ center, size, yaw = 0, axes = levelAxes(yaw) }) {
  const halves = axes.map((axis, i) => scaled(axis, size[i] / 2));
  return halves.flatMap((half, i) => {
    const [u, v] = [halves[(i + 1) % 3], halves[(i + 2) % 3]];
    return [1, -1].map((side) => rectangleAround(add(center, half, side), u, scaled(v, side)));
  });
}

/** A perspective camera. `tangents` are of half its field of view, across and up. */
class Camera {
  constructor(position, axes, tangents) {
    const [forward, left, up] = axes;
    Object.assign(this, { position, axes, tangents });
    this.rows = [scaled(left, -1 / tangents[0]), scaled(up, 1 / tangents[1]), forward];
  }

  /** [right, up, depth]. The point is in view if neither of the first two exceeds the depth. */
  seen(point) {
    const offset = minus(point, this.position);
    return [dot(this.rows[0], offset), dot(this.rows[1], offset), dot(this.rows[2], offset)];
  }
}
