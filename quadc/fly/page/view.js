// Where the camera is, and what there is to draw of each flight.

const CHASE_LAG = 220; // ms
const TRAIL_POINTS = 24, TRAIL_STEPS = 40;

const axesOf = (attitude) => UNIT_AXES.map((axis) => rotated(attitude, axis));

/** The heading apart from the tilt, which is steady in a dive. */
const headingOf = ([w, , , z]) => 2 * Math.atan2(z, w);

class View {
  constructor(settings, ground) {
    Object.assign(this, { settings, ground });
    this.trails = new WeakMap();
    this.followed = null;
  }

  /** `aspect` is the picture's width over its height. */
  camera(race, elapsed, aspect) {
    const { pilot } = race, { position, attitude } = pilot.pose(race.owed), body = axesOf(attitude);
    const isChasing = this.settings.view === "chase";
    const diagonal = isChasing ? 1.15 : 1.6; // the tangent of half the field of view
    const tangents = scaled(unit([aspect, 1]), diagonal);

    // The heading is held through a flip.
    const heading = headingOf(attitude);
    if (this.followed !== pilot) [this.followed, this.yaw] = [pilot, heading];
    const turn = Math.atan2(Math.sin(heading - this.yaw), Math.cos(heading - this.yaw));
    if (body[2][2] > -0.5 && !pilot.mishap) this.yaw += turn * (1 - Math.exp(-elapsed / CHASE_LAG));

    if (!isChasing) {
      const eye = add(position, body[2], 0.15 * pilot.vehicle.shape.reach);
      return new Camera(eye, tilted(body, (this.settings.cameraTilt * Math.PI) / 180), tangents);
    }
    const level = levelAxes(this.yaw), distance = 0.12 + 4.2 * pilot.vehicle.shape.reach;
    const eye = add(add(position, level[0], -distance), level[2], 0.38 * distance);
    eye[2] = Math.max(eye[2], this.ground + 0.05);
    return new Camera(eye, tilted(level, -0.16), tangents);
  }

  vehicles(race) {
    const drawn = (flight, shape, colour, trail, isSeen) => {
      const { position, attitude } = flight.pose(race.owed);
      return { shape, isSeen, colour: colourOf(colour), matrix: placing(axesOf(attitude), position), trail: trail ? [...trail, position] : [] };
    };
    return [
      drawn(race.pilot, race.pilot.vehicle.shape, this.settings.colour, null, this.settings.view === "chase"),
      ...race.rivals.map((rival, i) => drawn(rival, race.data.rivals[i].shape, RIVAL_COLOURS[i], this.trailOf(rival), true)),
    ];
  }

  trailOf(flight) {
    if (!this.trails.has(flight)) this.trails.set(flight, { points: [], step: 0 });
    const trail = this.trails.get(flight);
    if (flight.step - trail.step >= TRAIL_STEPS) {
      trail.points = [...trail.points.slice(-TRAIL_POINTS), flight.pose(0).position];
      trail.step = flight.step;
    }
    return trail.points;
  }
}
