// Starts the page, and runs a frame at a time.

const RADIO_RESTART_STEPS = 1500;

function stop(words) {
  show("#problem", words);
  find("#problem").hidden = false;
}

function missingFeature(gl) {
  if (typeof WebAssembly !== "object") return "WebAssembly";
  if (typeof DecompressionStream !== "function") return "DecompressionStream";
  return gl ? null : "WebGL 2";
}

async function start() {
  const canvas = find("#scene"), gl = canvas.getContext("webgl2", { stencil: true, alpha: false });
  const missing = missingFeature(gl);
  if (missing) {
    return stop(`This page needs ${missing}, which this browser lacks or has turned off. Try a current Firefox, Chrome or Safari, with hardware acceleration on.`);
  }
  const data = JSON.parse(new TextDecoder().decode(await inflated(find("#data").textContent)));
  const { instance } = await WebAssembly.instantiate(await inflated(find("#core").textContent));
  const settings = loadSettings(data), controls = new Controls(settings, document.querySelectorAll(".stick"));
  const race = new Race(new Core(instance, data), data, settings, controls);
  const menu = new Menu(race), view = new View(settings, data.course.ground);
  let painter = new Painter(gl, data.course), last = null, wasPressed = false;
  canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
  canvas.addEventListener("webglcontextrestored", () => (painter = new Painter(gl, data.course)));

  const actions = {
    KeyR: () => race.restart(),
    KeyM: () => menu.next("mode", MODES),
    KeyC: () => menu.next("view", VIEWS),
    Escape: () => menu.open(),
  };
  for (const button of document.querySelectorAll("[data-key]")) {
    button.onclick = () => {
      actions[button.dataset.key]();
      button.blur();
    };
  }
  addEventListener("keydown", (event) => {
    if (!actions[event.code] || menu.dialog.open || event.repeat || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    actions[event.code]();
  });

  function restartFromGamepad() {
    const pad = firstGamepad(), isPressed = pad?.mapping === "standard" && pad.buttons[0]?.pressed;
    const { mishap, step } = race.pilot;
    const hasWaited = mishap && controls.isThrottleLow && step - mishap.step > RADIO_RESTART_STEPS;
    if ((isPressed && !wasPressed) || hasWaited) race.restart();
    wasPressed = isPressed;
  }

  function frame(now) {
    const elapsed = now - (last ?? now);
    last = now;
    if (menu.dialog.open) {
      menu.update();
    } else {
      restartFromGamepad();
      controls.read(elapsed, race.pilot);
      race.frame(elapsed);
    }
    const camera = view.camera(race, elapsed, canvas.clientWidth / canvas.clientHeight);
    painter.paint(camera, view.vehicles(race), race.pilot.laps.next_gate, now / 1000);
    showDisplay(race, controls, camera);
    requestAnimationFrame(frame);
  }

  window.race = race; // for tests and benchmarks
  requestAnimationFrame(frame);
}

start().catch((error) => {
  stop(`The simulator could not start: ${error.message}`);
  throw error;
});
