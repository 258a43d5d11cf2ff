// What the pilot chose, remembered in the browser where that is allowed.

const STORAGE_KEY = "quadc-fly";
const MODES = { position_hold: "Position hold", angle: "Angle", acro: "Acro" };
const VIEWS = { chase: "Chase", first_person: "First person" };
const COLOURS = { "#ff5a1f": "Orange", "#12b5f0": "Blue", "#ffd21f": "Yellow", "#f0268c": "Pink", "#5fe33c": "Green", "#f2f2f2": "White" };
const RANGES = { rivals: [0, 7], cameraTilt: [0, 55], centerRate: [10, 2000], maxRate: [10, 2000], expo: [0, 1] };

const isWithin = (key, value) => Number.isFinite(value) && value >= RANGES[key][0] && value <= RANGES[key][1];

function isUsable(key, value, data) {
  const choices = { mode: MODES, view: VIEWS, colour: COLOURS, scalar: data.vehicles[0].snapshots }[key];
  if (choices) return Object.hasOwn(choices, value);
  if (key === "vehicle") return data.vehicles.some((each) => each.id === value);
  if (key === "gamepads") return value?.constructor === Object && Object.values(value).every(isCalibration);
  if (key === "rivals" || key === "cameraTilt") return Number.isInteger(value) && isWithin(key, value);
  return Array.isArray(value) && value.length === 3 && value.every((each) => isWithin(key, each));
}

/** `area` is "localStorage", which all tabs share, or "sessionStorage", which is this tab's. */
function recall(area) {
  try {
    return { ...JSON.parse(window[area].getItem(STORAGE_KEY)) };
  } catch {
    return {}; // Storage may be forbidden or spoilt.
  }
}

function remember(area, values) {
  try {
    window[area].setItem(STORAGE_KEY, JSON.stringify({ ...recall(area), format: 1, ...values }));
  } catch {
    // They then last only as long as the page.
  }
}

/** A stored value that makes no sense gives way to the default. */
function sharedSettings(data) {
  const settings = {
    ...{ vehicle: "freestyle_5in", scalar: "float32", mode: "position_hold", view: "chase" },
    ...{ colour: "#ff5a1f", rivals: 3, cameraTilt: 20, gamepads: {} },
    ...{ centerRate: [70, 70, 70], maxRate: [670, 670, 670], expo: [0, 0, 0] },
  };
  const stored = recall("localStorage");
  for (const key of Object.keys(settings)) {
    if (isUsable(key, stored[key], data)) settings[key] = stored[key];
  }
  // As the stack takes it.
  settings.maxRate = settings.maxRate.map((rate, axis) => Math.max(rate, settings.centerRate[axis]));
  return settings;
}

/** A tab begins with the vehicle that `--vehicle` asked for, and keeps its own over a reload. */
function loadSettings(data) {
  const settings = sharedSettings(data), tab = recall("sessionStorage");
  const asked = data.vehicles.find((each) => each.id === data.chosen)?.name ?? null;
  const isReload = tab.asked === asked && isUsable("vehicle", tab.vehicle, data);
  settings.vehicle = isReload ? tab.vehicle : (data.chosen ?? settings.vehicle);
  if (data.law) settings.mode = "position_hold"; // the only one in which a law flies
  remember("sessionStorage", { asked, vehicle: settings.vehicle });
  return settings;
}

/** One setting, or one `part` of it, such as an axis. What other tabs have saved stays. */
function changeSetting(settings, data, key, value, part) {
  const shared = sharedSettings(data);
  for (const each of [settings, shared]) {
    if (part === undefined) each[key] = value;
    else each[key][part] = value;
  }
  remember("localStorage", { [key]: shared[key] });
  remember("sessionStorage", { vehicle: settings.vehicle });
}
