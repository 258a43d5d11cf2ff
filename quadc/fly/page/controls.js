// The pilot's sticks, from whichever of the keyboard, the touch screen and a gamepad moved last.

const STICK_KEYS = [["ArrowRight", "ArrowLeft"], ["ArrowUp", "ArrowDown"], ["KeyW", "KeyS"], ["KeyD", "KeyA"]];
const KEY_LAG = 90; // ms
// How far a key pushes each stick. A key is all or nothing, so it may not ask for much.
const KEY_REACH = { position_hold: [1, 1, 1, 0.8], angle: [0.55, 0.55, 0.45, 0.45], acro: [0.45, 0.45, 0.55, 0.45] };

class Controls {
  constructor(settings, pads) {
    this.settings = settings;
    this.device = matchMedia("(pointer: coarse)").matches ? "touch" : "keyboard";
    this.sticks = new Float64Array(4);
    this.keys = [0, 0, 0, 0];
    this.touches = [0, 0, 0, 0];
    this.held = new Set();
    this.lastAxes = null;
    this.flight = null;
    this.isIdling = true;
    this.mustLower = false;
    this.isThrottleLow = false;

    addEventListener("keydown", (event) => {
      if (!STICK_KEYS.flat().includes(event.code) || event.ctrlKey || event.metaKey) return;
      if (find("dialog[open]")) return;
      event.preventDefault();
      this.held.add(event.code);
      this.device = "keyboard";
    });
    addEventListener("keyup", (event) => this.held.delete(event.code));
    addEventListener("blur", () => this.held.clear());
    addEventListener("pointerdown", (event) => event.pointerType === "touch" && (this.device = "touch"));
    this.listenTo(pads[0], 3, 2);
    this.listenTo(pads[1], 0, 1);
  }

  /** A thumb's place in this element moves two sticks. */
  listenTo(pad, across, up) {
    const set = (x, y) => {
      [this.touches[across], this.touches[up]] = [x, y];
      pad.firstElementChild.style.translate = `${75 * x}% ${-75 * y}%`;
    };
    const follow = (event) => {
      if (!pad.hasPointerCapture(event.pointerId)) return;
      const box = pad.getBoundingClientRect(), share = (gap) => clamp(gap / (0.4 * box.width), -1, 1);
      set(share(event.clientX - box.x - box.width / 2), share(box.y + box.height / 2 - event.clientY));
    };
    pad.addEventListener("pointerdown", (event) => {
      pad.setPointerCapture(event.pointerId);
      follow(event);
    });
    pad.addEventListener("pointermove", follow);
    pad.addEventListener("lostpointercapture", () => set(0, 0));
  }

  sticksAt() {
    return this.sticks;
  }

  /** Once a frame. */
  read(elapsed, flight) {
    const mode = Object.hasOwn(MODES, flight.mode) ? flight.mode : this.settings.mode;
    STICK_KEYS.forEach(([more, less], i) => {
      const wanted = (this.held.has(more) - this.held.has(less)) * KEY_REACH[mode][i];
      this.keys[i] += (wanted - this.keys[i]) * (1 - Math.exp(-elapsed / KEY_LAG));
    });
    const pad = firstGamepad(), calibration = pad && calibrationOf(pad, this.settings);
    const axes = calibration ? calibration.map((stick) => deflectionOf(pad, stick)) : null;
    if (axes?.some((value, i) => Math.abs(value - (this.lastAxes ?? axes)[i]) > 0.2)) this.device = "gamepad";
    if (!axes || !this.lastAxes || this.device === "gamepad") this.lastAxes = axes;
    if (!axes && this.device === "gamepad") this.device = "keyboard";

    const [roll, pitch, lift, yaw] = { keyboard: this.keys, touch: this.touches, gamepad: axes }[this.device];
    const isRadio = this.device === "gamepad" && !springsBack(calibration[2]);
    this.isThrottleLow = isRadio && lift < -0.9;
    if (this.flight !== flight) [this.flight, this.isIdling, this.wasLow] = [flight, true, false];

    // On the ground the throttle stays at 0: until a stick that springs back is pushed, or until a
    // radio's has been brought down.
    const isHolding = mode === "position_hold" && mode === this.settings.mode;
    this.wasLow ||= axes !== null && axes[2] <= (isHolding ? 0.05 : -0.9);
    if (isRadio) this.isIdling = !this.wasLow;
    else this.isIdling = lift <= 0.1 && (this.isIdling || flight.isResting);
    this.mustLower = (isRadio && this.isIdling) || (flight.isResting && mode !== this.settings.mode && !this.isIdling);

    // A stick that springs back has the hover in its middle.
    const middle = isRadio || mode === "position_hold" ? 0.5 : flight.vehicle.hover_throttle;
    const throttle = this.isIdling ? 0 : middle + lift * (lift > 0 ? 1 - middle : middle);
    [roll, pitch, throttle, yaw].forEach((value, i) => (this.sticks[i] = Math.round(1000 * value) / 1000 + 0));
  }
}
