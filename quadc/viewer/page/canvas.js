// Colours and strokes that the 3D view, the plots and the timeline share.

function swatch(colour, role = "") {
  return element("span", { className: `swatch ${role}`, style: `color: ${colour}` });
}

const DASHES = { "": [], cmd: [6, 4], setpoint: [6, 4], estimate: [1.5, 3] };
const FONT = "11px system-ui, sans-serif";

let theme;
function readTheme() {
  const style = getComputedStyle(document.documentElement);
  const names = ["paper", "panel", "rule", "ink", "quiet", "accent", "limit", "solid", "water"];
  theme = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
}

/** Draws on a cleared canvas, in CSS pixels. */
class Pen {
  constructor(canvas) {
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    fitCanvas(canvas, devicePixelRatio);
    this.context = canvas.getContext("2d");
    this.context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.context.clearRect(0, 0, this.width, this.height);
    this.context.lineJoin = "round";
  }

  /** A null among the points lifts the pen. */
  #outline(points) {
    this.context.beginPath();
    let isDown = false;
    for (const point of points) {
      if (point) this.context[isDown ? "lineTo" : "moveTo"](point[0], point[1]);
      isDown = Boolean(point);
    }
  }

  stroke(points, colour, { width = 1, alpha = 1, dashes = [], cap = "butt" } = {}) {
    const style = { strokeStyle: colour, lineWidth: width, globalAlpha: alpha, lineCap: cap };
    Object.assign(this.context, style).setLineDash(dashes);
    this.#outline(points);
    this.context.stroke();
  }

  fill(points, colour, alpha = 1) {
    Object.assign(this.context, { fillStyle: colour, globalAlpha: alpha });
    this.#outline(points);
    this.context.fill();
  }

  rectangle([x, y, width, height], colour, alpha = 1) {
    Object.assign(this.context, { fillStyle: colour, globalAlpha: alpha });
    this.context.fillRect(x, y, width, height);
  }

  horizontal(left, right, y, colour, style) {
    this.stroke([[left, y], [right, y]], colour, style);
  }

  vertical(x, top, bottom, colour, style) {
    this.stroke([[x, top], [x, bottom]], colour, style);
  }

  dot([x, y], radius, colour, alpha = 1) {
    this.horizontal(x, x + 0.01, y, colour, { width: 2 * radius, alpha, cap: "round" });
  }

  /** `halo` is the colour of a rim that keeps the text legible over lines. */
  text(words, [x, y], colour, { align = "center", halo = null, bold = false } = {}) {
    const font = bold ? `600 ${FONT}` : FONT;
    Object.assign(this.context, { font, textAlign: align, textBaseline: "middle", globalAlpha: 1 });
    if (halo) {
      Object.assign(this.context, { strokeStyle: halo, lineWidth: 3 }).setLineDash([]);
      this.context.strokeText(words, x, y);
    }
    this.context.fillStyle = colour;
    this.context.fillText(words, x, y);
  }

  clipped(rectangle, draw) {
    this.context.save();
    this.context.beginPath();
    this.context.rect(...rectangle);
    this.context.clip();
    draw();
    this.context.restore();
  }

  badge(event, [x, y]) {
    const half = 3.4 * (String(event.number).length - 1) + 0.01;
    this.horizontal(x - half, x + half, y, event.colour, { width: 16, cap: "round" });
    this.text(event.number, [x, y + 0.5], "#fff", { bold: true });
  }
}

// Where markers would overlap, the rarer kind wins, so that a crash shows among envelope exits.
const kindCounts = new Map();
for (const { kind } of events) kindCounts.set(kind, (kindCounts.get(kind) ?? 0) + 1);
const rarestFirst = [...events].sort((a, b) => kindCounts.get(a.kind) - kindCounts.get(b.kind));

/** [event, point] for those that have room. `place` gives a point, or null if out of view. */
function spacedEvents(place, candidates = rarestFirst) {
  const gap = 12 + 7 * String(events.at(-1)?.number).length;
  const kept = [];
  for (const event of candidates) {
    const point = place(event);
    const touches = ([, [x, y]]) => Math.abs(x - point[0]) < gap && Math.abs(y - point[1]) < 17;
    if (point && !kept.some(touches)) kept.push([event, point]);
  }
  return kept;
}

/** The least of 1, 2 or 5 times a power of ten that is at least `rough`. */
function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((digit) => digit * power >= rough * 0.999);
}
