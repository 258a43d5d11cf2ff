// The orbiting camera, which gives points on the canvas.

const GAP = [NaN, NaN, NaN]; // in a line; it is on neither side of any edge

/** Looks at `target`, and fits a ball of `radius` around it into a rectangle of the canvas. */
class OrbitCamera extends Camera {
  constructor([x, y, width, height], target, radius) {
    const azimuth = state.top ? -Math.PI / 2 : state.azimuth;
    const elevation = state.top ? Math.PI / 2 : state.elevation;
    const axes = tilted(levelAxes(azimuth + Math.PI), -elevation);
    const size = Math.min(width, height),
      focalLength = 1.3 * size,
      distance = 2.8 * radius;
    const halves = [width / 2, height / 2];
    super(add(target, axes[0], -distance), axes, scaled(halves, 1 / focalLength));
    Object.assign(this, { target, size, focalLength, distance, halves });
    this.centre = [x + halves[0], y + halves[1]];

    // Each is positive inside the view. Canvases are slow and inexact far outside their edges.
    this.edges = [
      (p) => p[2] - 0.01 * distance,
      (p) => 1.1 * p[2] - p[0],
      (p) => 1.1 * p[2] + p[0],
      (p) => 1.1 * p[2] - p[1],
      (p) => 1.1 * p[2] + p[1],
    ];
  }

  #flattened([right, up, depth]) {
    const { centre, halves } = this;
    return [centre[0] + (halves[0] * right) / depth, centre[1] - (halves[1] * up) / depth];
  }

  depth(point) {
    return this.seen(point)[2];
  }

  pixelsPerMetre(point) {
    return this.focalLength / this.depth(point);
  }

  /** Null if it is out of view. */
  point(point) {
    const seen = this.seen(point);
    return this.edges.every((edge) => edge(seen) >= 0) ? this.#flattened(seen) : null;
  }

  /** The part in view, by Sutherland and Hodgman's method. A line gets nulls between its parts. */
  clipped(points, isPolygon = false) {
    let kept = points.map((point) => this.seen(point));
    kept = kept.map((seen) => (Number.isFinite(seen[2]) ? seen : GAP));
    for (const edge of this.edges) {
      const given = kept;
      let from = isPolygon ? given.at(-1) : GAP;
      kept = [];
      for (const to of given) {
        const here = edge(from),
          there = edge(to);
        if (here * there < 0) kept.push(mix(from, to, here / (here - there)));
        if (there >= 0) kept.push(to);
        else if (here >= 0 && !isPolygon) kept.push(GAP);
        from = to;
      }
    }
    return kept.map((seen) => (seen === GAP ? null : this.#flattened(seen)));
  }
}
