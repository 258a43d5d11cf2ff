// The on-screen display.

const STOPS = {
  battery: "The battery is empty.",
  divergence: "The simulation diverged.",
  emergency_stop: "The flight stack stopped the motors.",
  failsafe: "The flight stack had to land.",
  disarmed: "It is upside down, or stuck.",
  impact: "Crashed!",
  inverted: "Landed upside down!",
  water: "Splash!",
};

const lapTime = (seconds) => (seconds > 0 ? seconds.toFixed(2) : "–");

function showDisplay(race, controls, camera) {
  const { pilot, data } = race, gates = data.course.gates, { laps } = pilot, own = race.ownTimes.get(pilot.vehicle.id);
  const charge = `${Math.max(0, Math.round(100 * pilot.value("charge")))} %`;
  show("#speed", (3.6 * pilot.speed).toFixed(0));
  show("#height", Math.max(0, pilot.value("position", 2) - pilot.restingHeight).toFixed(1));
  show("#throttle", (100 * pilot.throttle).toFixed(0));
  show("#voltage", "voltage" in pilot.places ? pilot.value("voltage").toFixed(1) : "–");
  show("#charge", charge);
  show("#mode", MODES[pilot.mode] ?? "Stopped");
  show("#scalar", data.law ? `${pilot.scalar} · ${pilot.value("law/active") ? data.law : "cascade"}` : pilot.scalar);
  show("#lap", `Lap ${laps.count + 1}`);
  show("#gate", `Gate ${laps.next_gate + 1}/${gates.length}`);
  show("#clock", laps.time.toFixed(2));
  show("#times", `Last ${lapTime(own?.last)} · Best ${lapTime(own?.best)}`);
  show("#title", pilot.mishap ? STOPS[pilot.mishap.cause] : "");
  show("#hint", hintFor(race, controls));
  document.body.dataset.device = controls.device;
  showRivals(race);
  pointTo(gates[laps.next_gate].center, camera);
}

function showRivals({ rivals, rivalTimes, data }) {
  const list = find("#rivals");
  while (list.children.length > rivals.length) list.lastChild.remove();
  rivals.forEach((_, i) => {
    if (!list.children[i]) list.append(element("li", { style: `border-color: ${RIVAL_COLOURS[i]}` }));
    show(`#rivals li:nth-child(${i + 1})`, `${lapTime(rivalTimes.get(i)?.best)}  ${data.rivals[i].name}`);
  });
}

/** An arrow near the picture's edge, while the place is out of sight. */
function pointTo(place, camera) {
  const [x, y, depth] = camera.seen(place), size = Math.hypot(x, y) || 1, arrow = find("#arrow");
  const angle = Math.atan2(-y * camera.tangents[1], x * camera.tangents[0]);
  arrow.hidden = Math.max(Math.abs(x), Math.abs(y)) < depth;
  Object.assign(arrow.style, { left: `${50 + (36 * x) / size}%`, top: `${50 - (28 * y) / size}%`, rotate: `${angle}rad` });
}
