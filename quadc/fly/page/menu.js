// The menu. The race stands still while it is open.

const AXIS_NAMES = ["Roll", "Pitch", "Yaw"];
const RATE_NAMES = { centerRate: "centre", maxRate: "maximum", expo: "expo" };

class Menu {
  constructor(race) {
    Object.assign(this, { race, settings: race.settings, dialog: find("#menu"), calibration: null });
    const { vehicles, rivals } = race.data, named = (keys) => Object.fromEntries(keys.map((key) => [key, key]));
    this.choice("vehicle", Object.fromEntries(vehicles.map((each) => [each.id, each.name])), true);
    this.choice("scalar", named(Object.keys(vehicles[0].snapshots)), true);
    this.choice("rivals", named([...Array(rivals.length + 1).keys()]), true);
    this.choice("mode", MODES);
    this.choice("view", VIEWS);
    this.choice("colour", COLOURS);
    find("#set-cameraTilt").oninput = ({ target }) => this.set("cameraTilt", target.valueAsNumber);
    AXIS_NAMES.forEach((name, axis) => this.rateRow(name, axis));

    find("#download").onclick = () => this.download();
    find("#calibrate").onclick = () => (this.calibration = this.calibration ? null : new Calibration(firstGamepad()));
    this.dialog.oncancel = () => document.activeElement.blur(); // so that a rate being typed is judged
    this.dialog.onclose = () => {
      this.calibration = null;
      document.activeElement.blur();
    };
    this.refresh();
  }

  open() {
    show("#refusal", "");
    this.refresh();
    this.dialog.showModal();
    find("#choices").scrollTop = 0;
  }

  /** What the stack or the vehicle is made from takes a new flight. */
  set(key, value, restarts = false, part = undefined) {
    changeSetting(this.settings, this.race.data, key, value, part);
    if (restarts) this.race.restart();
    this.refresh();
  }

  next(key, choices) {
    const keys = Object.keys(choices);
    this.set(key, keys[(keys.indexOf(this.settings[key]) + 1) % keys.length]);
  }

  refresh() {
    for (const control of this.dialog.querySelectorAll("[id^=set-]")) control.value = this.settings[control.id.slice(4)];
    show("#tilt", `${this.settings.cameraTilt}°`);
  }

  choice(key, labels, restarts = false) {
    const select = find(`#set-${key}`), isNumber = typeof this.settings[key] === "number";
    select.append(...Object.entries(labels).map(([value, label]) => new Option(label, value)));
    select.onchange = () => this.set(key, isNumber ? Number(select.value) : select.value, restarts);
  }

  rateRow(name, axis) {
    const row = find("#rates").insertRow();
    row.insertCell().textContent = name;
    for (const [key, label] of Object.entries(RATE_NAMES)) {
      const [min, max] = RANGES[key];
      const input = element("input", { type: "number", min, max, step: "any", required: true, value: this.settings[key][axis], ariaLabel: `${name} ${label}` });
      row.insertCell().append(input);
      input.onchange = () => {
        const fault = this.rateFault(key, axis, input.valueAsNumber), kept = this.settings[key][axis];
        show("#refusal", fault ? `${name} ${label} must be ${fault}, so it stays at ${kept}.` : "");
        if (fault) input.value = kept;
        else this.set(key, input.valueAsNumber, true, axis);
      };
    }
  }

  /** What a rate must be, if this is not that. The stack ignores a maximum below the centre. */
  rateFault(key, axis, value) {
    const { centerRate, maxRate } = this.settings;
    if (!isWithin(key, value)) return `from ${RANGES[key].join(" to ")}`;
    if (key === "maxRate" && value < centerRate[axis]) return `at least the centre, ${centerRate[axis]}`;
    if (key === "centerRate" && value > maxRate[axis]) return `at most the maximum, ${maxRate[axis]}`;
    return null;
  }

  download() {
    const href = URL.createObjectURL(npzOf(this.race.trace, this.race.data.tables));
    element("a", { href, download: "flight.npz" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  /** Once a frame, while it is open. */
  update() {
    const pad = firstGamepad(), { pilot, lastTrace } = this.race;
    const made = pad && this.calibration?.watch(pad);
    if (made) this.set("gamepads", made, false, pad.id);
    if (made || !pad) this.calibration = null;
    const known = pad && calibrationOf(pad, this.settings);
    const reading = () => known.map((stick, i) => `${STICK_NAMES[i]} ${deflectionOf(pad, stick).toFixed(2)}`).join(", ");
    const idle = "Centre the sticks, with a radio's throttle down, and then calibrate.";
    show("#gamepad", !pad ? "None is connected. Plug one in, and move a stick." : this.calibration?.prompt ?? (known ? reading() : idle));
    show("#calibrate", this.calibration ? "Cancel" : "Calibrate");
    find("#calibrate").disabled = !pad;
    const isCut = pilot.hasFlown ? pilot.step > KEPT_STEPS : lastTrace?.isCut;
    show("#download", isCut ? "Download its first hour" : "Download this flight");
    find("#download").disabled = !pilot.hasFlown && !lastTrace;
  }
}
