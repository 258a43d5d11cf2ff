// The ground, boxes, paths and vehicles, as one camera sees them.

const MOST_BOXES = 300; // the nearest are drawn
const MOST_MARKERS = 10; // the latest are drawn
const PATH_POINTS = Math.max(150, Math.floor(2000 / flights.length));

/** A flight between two of its samples. Outside its times it waits at the nearer end. */
function poseAt(flight, time) {
  const last = flight.time.length - 1;
  const row = Math.max(rowAt(flight.time, time), 0),
    next = Math.min(row + 1, last);
  const share = clamp(
    (time - flight.time[row]) / (flight.time[next] - flight.time[row] || 1),
    0,
    1,
  );
  const ends = (array, width) => [rowOf(array, row, width), rowOf(array, next, width)];
  const between = (array, width) => array && mix(...ends(array, width), share);
  const [, isPresent, paint] =
    flight.looks.findLast(([since]) => since <= time + INSTANT) ?? flight.looks[0];
  return {
    flight,
    row,
    isPresent,
    paint,
    isOver: time > flight.time[last] + INSTANT,
    position: between(flight.position, 3),
    attitude: mixAttitudes(...ends(flight.attitude, 4), share),
    thrust: between(flight.thrust, flight.rotors.length),
    rotorAxes: between(flight.rotorAxes, 3 * flight.rotors.length),
    // A wing can turn far between two samples, so it is not interpolated.
    wings: flight.wingPoses && rowOf(flight.wingPoses, row, 24),
  };
}

for (const event of events) event.position = poseAt(flights[event.flight], event.time).position;

const boxes = [
  [replay.boxes, "solid"],
  [replay.water, "water"],
].flatMap(([rows, material]) =>
  Array.from({ length: rows.length / 7 }, (_, box) => {
    const [x, y, z, length, width, height, yaw] = rowOf(rows, box, 7);
    const size = [length, width, height];
    return { center: [x, y, z], size, yaw, material, radius: norm(size) / 2 };
  }),
);

const onGround = ([x, y]) => [x, y, replay.ground];

class Scene {
  /** An inset has no labels. */
  constructor(pen, camera, isInset) {
    Object.assign(this, { pen, camera, isInset });
    const range = Math.max(camera.distance, Math.abs(camera.position[2] - replay.ground));
    this.gridStep = roundStep(range / 8);
  }

  draw(poses) {
    this.#grid();
    this.#boxes();
    for (const pose of poses) this.#paths(pose);
    const depth = (pose) => this.camera.depth(pose.position);
    // Overlaid flights often coincide, and then the followed one should be on top.
    const order = (pose) => depth(pose) - (pose === poses[state.focus]) * pose.flight.reach;
    for (const pose of [...poses].sort((a, b) => order(b) - order(a))) {
      if (pose.isPresent && depth(pose) > 0) this.#vehicle(pose, pose === poses[state.focus]);
    }
    if (!this.isInset) this.#markers();
  }

  /** How many times life size a vehicle is drawn, so that it never shrinks to a dot. */
  enlargement({ flight, position }) {
    const least = this.camera.size * (flights.length > 8 ? 0.03 : 0.065) + 4 * this.isInset;
    return Math.max(1, least / (flight.reach * this.camera.pixelsPerMetre(position)));
  }

  #line(points, colour, style) {
    this.pen.stroke(this.camera.clipped(points), colour, style);
  }

  /** It has a rim if that is given a style. */
  #face(corners, colour, alpha, rimStyle = null) {
    this.pen.fill(this.camera.clipped(corners, true), colour, alpha);
    if (rimStyle) this.#line([...corners, corners[0]], colour, rimStyle);
  }

  #label(words, position, colour, bold = false) {
    const point = this.camera.point(position);
    if (point && !this.isInset) this.pen.text(words, point, colour, { halo: theme.panel, bold });
  }

  /** Discs of faint lines, one over another, make a grid that fades with distance. */
  #grid() {
    const step = this.gridStep,
      centre = this.camera.target;
    for (const cells of this.isInset ? [6, 14] : [8, 16, 26, 38]) {
      const radius = cells * step,
        points = [];
      for (const axis of [0, 1]) {
        for (let i = -cells; i <= cells; i++) {
          const level = (Math.round(centre[axis] / step) + i) * step;
          const half = Math.sqrt(Math.max(radius ** 2 - (level - centre[axis]) ** 2, 0));
          const end = (side) =>
            onGround(axis ? [centre[0] + side, level] : [level, centre[1] + side]);
          points.push(null, ...this.camera.clipped([end(-half), end(half)]));
        }
      }
      this.pen.stroke(points, theme.quiet, { alpha: this.isInset ? 0.1 : 0.07 });
    }
  }

  /** They are translucent, so that they never hide a vehicle. */
  #boxes() {
    const { camera } = this;
    const nearest = boxes
      .map((box) => [norm(minus(box.center, camera.position)) - box.radius, box])
      .sort(([a], [b]) => a - b)
      .slice(0, MOST_BOXES);
    for (const [, box] of nearest.reverse()) {
      for (const points of (box.faces ??= boxFaces(box))) {
        const outward = unit(minus(mix(points[0], points[2], 0.5), box.center));
        if (dot(outward, minus(camera.position, points[0])) < 0) continue;
        this.#face(points, theme[box.material], 0.3 - 0.1 * dot(outward, [0.5, 0.2, 1]), {});
      }
    }
  }

  /** The trail is solid and what is to come is faint. Both have every sample near the vehicle. */
  #paths({ flight, row, position, isPresent }) {
    const last = flight.time.length - 1,
      stride = Math.ceil((last + 1) / PATH_POINTS);
    const near = PATH_POINTS / 10,
      rows = [];
    for (let r = 0; r < last; r += Math.abs(r - row) < near + stride ? 1 : stride - (r % stride)) {
      rows.push(r);
    }
    rows.push(last);
    const pathOf = (array) => rows.map((r) => rowOf(array, r, 3));
    const path = pathOf(flight.position),
      passed = rows.findLastIndex((r) => r <= row) + 1;
    const trail = [...path.slice(0, passed), position],
      ahead = [position, ...path.slice(passed)];

    this.#line(trail.map(onGround), theme.quiet, { alpha: 0.3 });
    if (isPresent) {
      this.#line([position, onGround(position)], theme.quiet, { alpha: 0.45 });
      this.#face(circle(onGround(position), UP, flight.reach), theme.quiet, 0.16);
    }
    if (flight.setpoint) {
      const colour = flights.length > 1 ? flight.colour : theme.ink;
      this.#line(pathOf(flight.setpoint), colour, { dashes: DASHES.setpoint, alpha: 0.8 });
      const goal = this.camera.point(rowOf(flight.setpoint, row, 3));
      if (goal) this.pen.dot(goal, 3, colour);
    }
    this.#line(ahead, flight.colour, { width: 1.5, alpha: 0.3 });
    this.#line(trail, flight.colour, { width: 2 });
  }

  #arrow(from, to, colour, width, alpha) {
    const [tail, tip] = [from, to].map((point) => this.camera.point(point));
    if (!tail || !tip) return this.#line([from, to], colour, { width, alpha });
    const length = Math.hypot(tip[0] - tail[0], tip[1] - tail[1]);
    const neck = mix(tip, tail, Math.min((3 + 2.5 * width) / length, 0.6));
    const barb = (side) => [
      neck[0] + side * (tip[1] - neck[1]),
      neck[1] - side * (tip[0] - neck[0]),
    ];
    this.pen.stroke([tail, neck], colour, { width, alpha });
    this.pen.fill([tip, barb(0.45), barb(-0.45)], colour, alpha);
  }

  #vehicle(pose, isFollowed) {
    const { camera } = this,
      { flight, position } = pose,
      { reach } = flight;
    const scale = this.enlargement(pose),
      alpha = pose.isOver ? 0.4 : 1;
    const placed = (point) => add(position, rotated(pose.attitude, point), scale);
    const pixels = reach * scale * camera.pixelsPerMetre(position);
    const width = clamp(pixels / 24, 1.5, 7),
      isLarge = isFollowed && pixels > 45;

    const [body, edge = theme.quiet] = pose.paint ?? [];
    const arms = (colour, width) => {
      for (const { hub, hinge } of [...flight.rotors, ...flight.wings]) {
        this.#line([position, placed(hub ?? hinge)], colour, { width, alpha, cap: "round" });
      }
    };
    arms(edge, body ? width + 3 : width);
    if (body) arms(body, width + 1);
    const hull = [
      [0.3, 0],
      [0.1, 0.13],
      [-0.2, 0.13],
      [-0.2, -0.13],
      [0.1, -0.13],
    ];
    const lid = body ?? (flights.length > 1 ? flight.colour : theme.ink);
    for (const [height, colour] of [
      [-0.03, edge],
      [0.03, lid],
    ]) {
      const outline = hull.map((corner) => placed(scaled([...corner, height], reach)));
      this.#face(outline, colour, alpha);
    }

    const rotors = flight.rotors.map((rotor, i) => ({ ...rotor, i, at: placed(rotor.hub) }));
    for (const rotor of rotors.sort((a, b) => camera.depth(b.at) - camera.depth(a.at))) {
      const axis = pose.rotorAxes ? rowOf(pose.rotorAxes, rotor.i, 3) : rotor.axis;
      const rim = circle(rotor.hub, axis, rotor.radius).map(placed);
      this.#face(rim, rotor.colour, 0.2 * alpha, { width: 1.5, alpha });
      if (pose.thrust) {
        const tip = placed(add(rotor.hub, axis, 1.3 * reach * pose.thrust[rotor.i]));
        this.#arrow(rotor.at, tip, rotor.colour, Math.max(0.6 * width, 1.5), alpha);
      }
      const beside = add(rotor.hub, unit(rotor.hub), 0.6 * rotor.radius);
      if (isLarge && pose.thrust) this.#label(rotor.i, placed(beside), theme.ink, true);
    }

    flight.wings.forEach(({ hinge, outline, colour }, i) => {
      const [span, chord, tail, arrow] = [0, 1, 2, 3].map((k) => rowOf(pose.wings, 4 * i + k, 3));
      const rim = outline.map(([out, back]) => placed(add(add(hinge, span, out), chord, back)));
      this.#face(rim, colour, 0.3 * alpha, { width: 1.5, alpha });
      if (norm(arrow) === 0) return;
      const tip = placed(add(tail, arrow, 1));
      this.#arrow(placed(tail), tip, colour, Math.max(0.6 * width, 1.5), alpha);
    });

    if (isFollowed) {
      UNIT_AXES.forEach((axis, i) => {
        const colour = replay.axisColours[i];
        this.#arrow(position, placed(scaled(axis, 1.25 * reach)), colour, 1.5, alpha);
        if (isLarge) this.#label("xyz"[i], placed(scaled(axis, 1.38 * reach)), colour, true);
      });
    }
    if (flights.length > 1 && (isFollowed || flights.length <= 8)) {
      // One line lower for each flight, since they may all be in one place.
      const below = pixels * 0.8 + 10 + 13 * (flights.length <= 4 ? flights.indexOf(flight) : 0);
      const spot = add(position, camera.axes[2], -below / camera.pixelsPerMetre(position));
      this.#label(flight.label, spot, flight.colour, true);
    }
  }

  #markers() {
    const passed = rowAt(eventTimes, state.time) + 1;
    const latest = events.slice(Math.max(passed - MOST_MARKERS, 0), passed).reverse();
    for (const [event, [x, y]] of spacedEvents(
      ({ position }) => this.camera.point(position),
      latest,
    )) {
      this.pen.stroke(
        [
          [x, y],
          [x + 16, y + 12],
        ],
        event.colour,
      );
      this.pen.dot([x, y], 2.5, event.colour);
      this.pen.badge(event, [x + 20, y + 15]);
    }
  }
}
