// The 3D view: where its cameras are, and the gestures that move them.

const stage = find("#stage canvas");

/** Following keeps the same vehicle of every other trace in view too. */
function cameraFor(rectangle, poses, follows, zoom) {
  if (!follows) {
    const [low, high] = replay.bounds;
    return new OrbitCamera(rectangle, mix(low, high, 0.5), 0.7 * norm(minus(high, low)) * zoom);
  }
  const { flight, position } = poses[state.focus];
  const twins = poses.filter(
    (pose) => pose.flight.counterpart === flight.counterpart && !pose.isOver,
  );
  const furthest = Math.max(0, ...twins.map((pose) => norm(minus(pose.position, position))));
  const reach = Math.max(flight.reach, ...twins.map((pose) => pose.flight.reach));
  return new OrbitCamera(rectangle, position, Math.hypot(2.1 * reach, 1.4 * furthest) * zoom);
}

function drawCompass(pen, camera, origin) {
  const [, left, up] = camera.axes;
  UNIT_AXES.forEach((axis, i) => {
    const tip = [origin[0] - dot(axis, left), origin[1] - dot(axis, up)];
    pen.stroke([origin, mix(origin, tip, 17)], replay.axisColours[i], { width: 1.5 });
    pen.text("ENU"[i], mix(origin, tip, 25), theme.quiet, { halo: theme.panel });
  });
}

/** In words, if the trace has one at the time on the clock. */
function heightOf({ time, height }) {
  const value = height?.[rowInForce(time, state.time)];
  if (value === undefined) return [];
  const words = Math.abs(value) < 1e7 ? value.toFixed(2) : formatted(value);
  return [`height ${words} m ${stamp(time, state.time)}`.trim()];
}

painters.push(() => {
  const pen = new Pen(stage),
    { width, height } = pen;
  if (!width || !height) return;
  const poses = flights.map((flight) => poseAt(flight, state.playhead));
  const camera = cameraFor([0, 0, width, height], poses, state.follow, state.zoom);
  const scene = new Scene(pen, camera, false);
  scene.draw(poses);

  // The inset is the view that was not chosen.
  const side = Math.round(clamp(0.3 * Math.min(width, height), 84, 200));
  const inset = [width - side - 8, 8, side, side];
  pen.rectangle([inset[0] - 1, inset[1] - 1, side + 2, side + 2], theme.rule);
  pen.rectangle(inset, theme.paper);
  pen.clipped(inset, () =>
    new Scene(pen, cameraFor(inset, poses, !state.follow, 1), true).draw(poses),
  );

  const followed = poses[state.focus],
    enlargement = scene.enlargement(followed);
  const facts = [
    ...(followed.isPresent ? heightOf(followed.flight) : []),
    `grid ${+scene.gridStep.toPrecision(1)} m`,
    ...(enlargement > 1.05 ? [`vehicle ${+enlargement.toPrecision(2)}× size`] : []),
  ];
  stage.ariaDescription = facts.join(" · ");
  pen.text(facts.join(" · "), [width - 10, height - 13], theme.quiet, {
    align: "right",
    halo: theme.panel,
  });
  drawCompass(pen, camera, [34, height - 32]);
});

const zoomCamera = (factor) => update({ zoom: clamp(state.zoom * factor, 0.02, 1000) });
const toggleFollow = () => update({ follow: !state.follow, zoom: 1 });
const toggleTop = () => update({ top: !state.top });

const touches = new Map();
stage.onpointerdown = (event) => {
  stage.setPointerCapture(event.pointerId);
  touches.set(event.pointerId, event);
};
stage.onpointerup = stage.onpointercancel = (event) => touches.delete(event.pointerId);
stage.onpointermove = (event) => {
  const before = touches.get(event.pointerId);
  if (!before) return;
  touches.set(event.pointerId, event);
  const other = [...touches.values()].find((touch) => touch !== event);
  if (other) {
    const gap = (touch) => Math.hypot(touch.x - other.x, touch.y - other.y) || 1;
    zoomCamera(gap(before) / gap(event));
  } else {
    if (state.top) update({ top: false, azimuth: -Math.PI / 2, elevation: Math.PI / 2 });
    update({
      azimuth: state.azimuth - 0.008 * (event.x - before.x),
      elevation: clamp(state.elevation + 0.008 * (event.y - before.y), -1.2, Math.PI / 2),
    });
  }
};
stage.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    zoomCamera(Math.exp(0.002 * event.deltaY));
  },
  { passive: false },
);
