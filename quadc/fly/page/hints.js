// What the pilot should do next, in words. They lead a newcomer through the first gate.

const HINTS = {
  keyboard: {
    takeOff: "Hold W to take off. S comes down.",
    climb: "Hold W to climb to the green gate.",
    descend: "Too high for the gate. Hold S to come down.",
    left: "Tap A to turn left, toward the green gate.",
    right: "Tap D to turn right, toward the green gate.",
    forward: "Now hold only the up arrow, to fly through the green gate.",
    steer: "Fly to the green gate. A and D turn, W and S go up and down, and the arrows fly.",
    restart: "Press R to restart.",
  },
  touch: {
    takeOff: "Push the left stick up to take off.",
    climb: "Push the left stick up to climb to the green gate.",
    descend: "Too high for the gate. Pull the left stick down.",
    left: "Nudge the left stick left, to turn toward the green gate.",
    right: "Nudge the left stick right, to turn toward the green gate.",
    forward: "Now push only the right stick up, to fly through the green gate.",
    steer: "Fly to the green gate. The left stick turns and climbs; the right one flies.",
    restart: "Tap Restart.",
  },
  gamepad: {
    takeOff: "Push the throttle up to take off.",
    climb: "Push the throttle up to climb to the green gate.",
    descend: "Too high for the gate. Pull the throttle down.",
    left: "Nudge yaw left, to turn toward the green gate.",
    right: "Nudge yaw right, to turn toward the green gate.",
    forward: "Now centre the throttle and push pitch forward, to fly through the green gate.",
    steer: "Fly to the green gate. Yaw turns, the throttle climbs, and pitch and roll fly.",
    restart: "Press the first button, or hold a radio's throttle low.",
  },
};
const LOOK_AHEAD = 0.5; // s: a hint comes early by about the time that it takes to act on it

function hintFor(race, controls) {
  const { pilot, settings } = race, words = HINTS[controls.device], pad = firstGamepad();
  if (pilot.mishap) return words.restart;
  if (pilot.takeover) return `The cascade has taken over: ${pilot.takeover}. ${words.restart}`;
  if (pad && !calibrationOf(pad, settings) && !pilot.hasFlown) return "A radio is connected. Calibrate it in the menu.";
  if (controls.mustLower) return "Lower the throttle first.";
  if (!pilot.hasFlown || pilot.isResting) return words.takeOff;
  if (pilot.value("charge") < 0.1) return "The battery is nearly empty.";
  if (race.ownTimes.size) return pilot.laps.time ? "" : "Fly through the green gate to start a lap.";
  if (pilot.laps.time || pilot.mode !== "position_hold") return words.steer;
  return words[moveToward(race.data.course.gates[0], pilot)] ?? `A gate counts only from the front. ${words.restart}`;
}

/** The next move to a gate's opening, in position hold. There is none from behind it. */
function moveToward({ center, yaw, size: [width, height] }, pilot) {
  const { position, attitude } = pilot.pose(1), gap = minus(center, position);
  if (dot(gap, levelAxes(yaw)[0]) < -0.5) return null;
  const rise = gap[2] - LOOK_AHEAD * pilot.value("velocity", 2);
  if (Math.abs(rise) > 0.3 * height) return rise > 0 ? "climb" : "descend";
  const [ahead, left] = levelAxes(headingOf(attitude)).map((axis) => dot(axis, gap));
  if (ahead < -width / 2 || Math.abs(left) > 0.3 * width) return left > 0 ? "left" : "right";
  return "forward";
}
