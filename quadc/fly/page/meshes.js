// Triangles for the course and the vehicles. A vertex is a position, a normal, a colour and a finish.

const [MATT, WINDOWS, WATER, GLOW, PAINT, LAMP] = [0, 1, 2, 3, 4, 5]; // the last two take a draw's colour
const VERTEX_SIZE = 10;

const colourOf = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16) / 255);
const WALLS = ["#d9c7a8", "#c0765a", "#9fb0c2", "#e3ddd0", "#b5a08e"].map(colourOf);
const CARBON = colourOf("#22252b");

class Mesh {
  numbers = [];

  /** A flat, convex polygon, counter-clockwise from outside. */
  face(corners, colour, finish = MATT) {
    const normal = unit(cross(minus(corners[1], corners[0]), minus(corners[2], corners[0])));
    for (let i = 2; i < corners.length; i++) {
      for (const corner of [corners[0], corners[i - 1], corners[i]]) this.numbers.push(...corner, ...normal, ...colour, finish);
    }
    return this;
  }

  box(box, colour, finish) {
    for (const corners of boxFaces(box)) this.face(corners, colour, finish);
    return this;
  }

  /** From one radius at `base` to another at `height` along `axis`, with a lid. */
  cone(base, axis, height, [lower, upper], sides, colour, finish) {
    const [low, high] = [circle(base, axis, lower, sides), circle(add(base, axis, height), axis, upper, sides)];
    low.forEach((corner, i) => this.face([corner, low[(i + 1) % sides], high[(i + 1) % sides], high[i]], colour, finish));
    return upper ? this.face(high, colour, finish) : this;
  }

  /** A strip along points, which spreads to each side by what `widthAt` gives. */
  ribbon(points, widthAt, colour, finish) {
    for (let i = 1; i < points.length; i++) {
      const [a, b, wa, wb] = [points[i - 1], points[i], widthAt(i - 1), widthAt(i)];
      this.face([minus(a, wa), minus(b, wb), add(b, wb), add(a, wa)], colour, finish);
    }
    return this;
  }
}

/** Buildings, and beyond the course some trees, which are only a backdrop. */
function solidsOf(course) {
  const mesh = new Mesh();
  course.buildings.forEach((box, i) => mesh.box(box, WALLS[i % WALLS.length], Math.min(...box.size) > 2.5 ? WINDOWS : MATT));
  for (const pond of course.water) {
    if (pond.center[2] + pond.size[2] / 2 > course.ground + 0.01) mesh.box(pond, [0, 0, 0], WATER);
  }
  const places = [...course.line, ...course.buildings.map((box) => box.center)];
  const middle = scaled(course.line.reduce((sum, point) => add(sum, point)), 1 / course.line.length);
  const reach = Math.max(...places.map((place) => Math.hypot(place[0] - middle[0], place[1] - middle[1]))) + 22;
  const scatter = (i, salt) => Math.abs(Math.sin(i * 12.9898 + salt * 78.233) * 43758.5453) % 1;
  for (let i = 0; i < 420; i++) {
    const foot = add([middle[0], middle[1], course.ground], levelAxes(2 * Math.PI * scatter(i, 1))[0], reach + 70 * scatter(i, 2) ** 2);
    const height = 7 + 9 * scatter(i, 3), green = add([0.1, 0.3, 0.16], [0.14, 0.14, 0.03], scatter(i, 4));
    mesh.cone(foot, UP, 0.2 * height, [0.3, 0.3], 4, [0.3, 0.22, 0.15]);
    mesh.cone(add(foot, UP, 0.15 * height), UP, 0.55 * height, [0.27 * height, 0], 6, green);
    mesh.cone(add(foot, UP, 0.45 * height), UP, 0.55 * height, [0.19 * height, 0], 6, green);
  }
  return mesh;
}

/** What lies flat on the ground: ponds, and a track under the racing line. */
function markingsOf(course) {
  const mesh = new Mesh(), flat = ([x, y]) => [x, y, course.ground];
  const loop = [...course.line, course.line[0]].map(flat), count = course.line.length;
  const sideways = (width) => (i) => scaled(unit(cross(UP, minus(loop[(i + 1) % count], loop[(i + count - 1) % count]))), width);
  mesh.ribbon(loop, sideways(2.5), colourOf("#e9e6dc")).ribbon(loop, sideways(2.3), colourOf("#55595f"));
  for (let i = 0; i + 1 < count; i += 3) mesh.ribbon(loop.slice(i, i + 2), (k) => sideways(0.09)(i + k), colourOf("#f3d24b"));
  for (const [margin, colour, finish] of [[2.4, colourOf("#cdbf92"), MATT], [0, [0, 0, 0], WATER]]) {
    for (const { center, size, yaw } of course.water) {
      const [u, v] = levelAxes(yaw).map((axis, i) => scaled(axis, (size[i] + margin) / 2));
      mesh.face(rectangleAround(flat(center), u, v), colour, finish);
    }
  }
  return mesh;
}

const gateMesh = (bars) => bars.reduce((mesh, bar) => mesh.box(bar, [1, 1, 1], LAMP), new Mesh());

/** The frame, and apart from it the discs that the propellers sweep. */
function vehicleMeshes({ rotors, reach }) {
  const frame = new Mesh(), discs = new Mesh(), white = [1, 1, 1];
  const part = (place, size, colour, finish) => frame.box({ center: scaled(place, reach), size: scaled(size, reach) }, colour, finish);
  part([0, 0, 0], [0.85, 0.24, 0.13], CARBON);
  part([-0.04, 0, 0.14], [0.44, 0.2, 0.16], white, PAINT);
  part([-0.04, 0, 0.14], [0.09, 0.215, 0.175], CARBON);
  part([0.34, 0, 0.1], [0.16, 0.16, 0.13], white, PAINT);
  part([-0.43, 0, 0], [0.02, 0.18, 0.06], [1, 0.15, 0.1], GLOW);
  for (const { hub, axis, radius } of rotors) {
    const along = unit(hub), side = unit(cross(UP, add(along, [1e-6, 0, 0]))), motor = 0.075 * reach;
    frame.box({ center: scaled(hub, 0.5), axes: [along, side, cross(along, side)], size: [norm(hub), 0.09 * reach, 0.035 * reach] }, CARBON);
    frame.cone(add(hub, axis, -0.3 * motor), axis, 1.5 * motor, [motor, motor], 10, colourOf("#8d939c"));
    discs.cone(add(hub, axis, 1.3 * motor), axis, 0, [radius, radius], 24, white, LAMP);
  }
  return { frame, discs };
}
