// The plots. A canvas is redrawn only when its content changes; the cursor is an element over it.

const MARGIN = { left: 50, right: 60, top: 6, bottom: 18 };
const FEW_FLIGHTS = 4; // with more, only the followed one is drawn strongly and read out

const isProminent = (line) => flights.length <= FEW_FLIGHTS || line.flight === state.focus;

/** [value, label] at round values. */
function ticks(low, high, most) {
  const step = roundStep((high - low) / most),
    size = Math.max(-low, high);
  const figures = clamp(Math.floor(Math.log10(size)) - Math.floor(Math.log10(step)), 0, 15);
  const found = [];
  for (let i = 0, first = Math.ceil(low / step - 1e-9); i <= most; i++) {
    const value = (first + i) * step,
      exponential = value.toExponential(figures);
    const isLong = value !== 0 && ((size >= 1e6 && figures < 4) || size < 1e-3);
    if (value <= high + 1e-9 * step)
      found.push([value, isLong ? exponential : String(+exponential)]);
  }
  return found;
}

/** The rows in view, and one beyond each edge. */
function rowsInSpan({ time }) {
  const [from, to] = state.span;
  return [Math.max(rowAt(time, from), 0), Math.min(rowAt(time, to) + 1, time.length - 1)];
}

/** A curve's points, with at most a column's lowest and highest in each column of pixels. */
function outline(curve, x, y) {
  const { time, values } = curve,
    [first, last] = rowsInSpan(curve),
    points = [];
  for (let row = first; row <= last;) {
    if (!Number.isFinite(values[row])) {
      if (points.at(-1)) points.push(null);
      row++;
      continue;
    }
    const column = Math.floor(x(time[row]));
    let low = row,
      high = row;
    for (row++; row <= last && Number.isFinite(values[row]) && x(time[row]) < column + 1; row++) {
      if (values[row] < values[low]) low = row;
      if (values[row] >= values[high]) high = row;
    }
    for (const r of low === high ? [low] : [Math.min(low, high), Math.max(low, high)]) {
      points.push([x(time[r]), y(values[r])]);
    }
  }
  return points;
}

class PlotView {
  constructor(plot) {
    this.plot = plot;
    this.only = null; // the one component on show
    this.canvas = element("canvas", { role: "img", ariaLabel: `${plot.title} against time` });
    this.cursor = element("div", { className: "cursor" });
    this.selection = element("div", { className: "selection", hidden: true });
    this.readouts = element("div", { className: "readouts" });
    const className = plot.close_up ? "chart close-up" : "chart";
    this.chart = element("div", { className }, this.canvas, this.selection, this.cursor);
    const title = element("h2", {}, plot.title, element("span", {}, ` ${plot.unit}`));
    this.figure = element(
      "figure",
      {},
      element("figcaption", {}, title, this.readouts),
      this.chart,
    );
    if (plot.caption) this.figure.append(element("p", { className: "caption" }, plot.caption));
    this.#listen();
  }

  #x(time) {
    const [from, to] = state.span;
    return MARGIN.left + ((time - from) / (to - from)) * this.innerWidth;
  }

  #timeUnder(event) {
    const share = (event.x - this.chart.getBoundingClientRect().x - MARGIN.left) / this.innerWidth;
    return state.span[0] + clamp(share, 0, 1) * (state.span[1] - state.span[0]);
  }

  #listen() {
    const { chart, selection } = this;
    let pressed = null;
    const dragged = (event) =>
      [pressed, event].map((e) => this.#timeUnder(e)).sort((a, b) => a - b);
    const release = () => ([pressed, selection.hidden] = [null, true]);
    chart.onpointerdown = (event) => {
      if (event.button) return;
      pressed = event;
      chart.setPointerCapture(event.pointerId);
    };
    chart.onpointermove = (event) => {
      if (!pressed) return;
      const [left, right] = dragged(event).map((time) => this.#x(time));
      selection.hidden = right - left < 6;
      selection.style = `left: ${left}px; width: ${right - left}px`;
    };
    chart.onpointerup = (event) => {
      if (!pressed) return;
      const [from, to] = dragged(event);
      if (!selection.hidden) showSpan(from, to - from);
      pauseAt(clamp(state.time, from, to));
      release();
    };
    chart.onpointercancel = release;
    chart.ondblclick = showWholeTime;
    const pinch = (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      zoomTime(Math.exp(0.005 * event.deltaY), this.#timeUnder(event));
    };
    chart.addEventListener("wheel", pinch, { passive: false });
  }

  paint() {
    const look = [this.chart.clientWidth, this.chart.clientHeight, devicePixelRatio, theme.ink];
    const content = JSON.stringify([look, state.span, state.focus, this.only]);
    if (this.listedFor !== state.focus) this.#listReadouts();
    if (content !== this.drawn) this.#draw();
    [this.listedFor, this.drawn] = [state.focus, content];

    this.cursor.hidden = state.time < state.span[0] || state.time > state.span[1];
    this.cursor.style.left = `${this.#x(state.time) - 0.75}px`;
    for (const { line, button, reading, when } of this.cells) {
      const row = rowInForce(line.time, state.time);
      reading.textContent = row < 0 ? "–" : formatted(line.values[row]);
      when.textContent = stamp(line.time, state.time);
      // It keeps its room, so that the table does not shake in play.
      if (when.textContent) when.style.minWidth = `${when.textContent.length + 1}ch`;
      button.classList.toggle("muted", !this.#includes(line));
    }
  }

  #includes(line) {
    return this.only === null || line.component === this.only;
  }

  /** A row for each flight and role. Each value is a button that shows its component alone. */
  #listReadouts() {
    const rows = new Map();
    this.cells = this.plot.lines.filter(isProminent).map((line) => {
      const key = `${line.flight} ${line.role}`;
      const name = `${flights.length > 1 ? flights[line.flight].label : ""} ${line.role}`.trim();
      if (!rows.has(key)) {
        const heading = element("th", { scope: "row", title: name }, name);
        rows.set(key, element("tr", {}, element("td", {}, element("time")), heading));
      }
      const onclick = () => {
        this.only = this.only === line.component ? null : line.component;
        update();
      };
      const reading = element("data");
      const properties = {
        onclick,
        title: "Show this component alone",
        tabIndex: rows.size > 1 ? -1 : 0,
      };
      const button = element(
        "button",
        properties,
        swatch(line.colour, line.role),
        line.component,
        reading,
      );
      rows.get(key).append(element("td", {}, button));
      return { line, button, reading, when: rows.get(key).querySelector("time") };
    });
    this.readouts.replaceChildren(element("table", {}, ...rows.values()));
  }

  /** The followed flight's, in rising order. */
  #limits() {
    const lines = this.plot.lines.filter(
      ({ flight }) => this.plot.close_up || flight === state.focus,
    );
    return [...new Set(lines.flatMap((line) => line.limit ?? []))].sort((a, b) => a - b);
  }

  #range(lines) {
    let low = Infinity,
      high = -Infinity;
    for (const { curve, cap } of lines) {
      const [first, last] = rowsInSpan(curve);
      for (const value of curve.values.subarray(first, last + 1)) {
        if (Math.abs(value) <= cap) [low, high] = [Math.min(low, value), Math.max(high, value)];
      }
    }
    if (low > high) return [-1, 1];
    if (this.plot.close_up)
      return high > 0 ? [-1.6 * high, 1.6 * high] : [1.1 * low - 1, -0.2 * low + 1];
    const nearLimit = this.#limits().findLast((limit) => limit < high + (high - low) / 2);
    high = Math.max(high, nearLimit ?? high);
    const size = Math.max(-low, high);
    const room = high - low > 1e-9 * size + 1e-14 ? 0.1 * (high - low) : 0.05 * size + 1e-3;
    return [low - room, high + room * (nearLimit ? 2 : 1)];
  }

  #draw() {
    const pen = new Pen(this.canvas);
    const { left, top } = MARGIN,
      right = pen.width - MARGIN.right,
      bottom = pen.height - MARGIN.bottom;
    this.innerWidth = Math.max(right - left, 1);
    const lines = this.plot.lines.filter((line) => this.#includes(line));
    for (const line of lines) line.curve ??= curveOf(line);
    const [low, high] = this.#range(lines);
    const x = (time) => this.#x(time);
    const y = (value) => clamp(bottom - ((value - low) / (high - low)) * (bottom - top), -1e4, 1e4);

    for (const [value, label] of ticks(low, high, Math.max(5, (bottom - top) / 22))) {
      pen.horizontal(left, right, y(value), theme.rule);
      pen.text(label, [Math.max(left - 6, 6.6 * label.length), y(value)], theme.quiet, {
        align: "right",
      });
    }
    const labelWidth = 8 * seconds(state.span[1]).length;
    for (const [time, label] of ticks(...state.span, Math.max(2, this.innerWidth / labelWidth))) {
      pen.vertical(x(time), top, bottom, theme.rule, { alpha: 0.6 });
      pen.text(`${label} s`, [x(time), bottom + 10], theme.quiet);
    }

    const inSpan = ({ time }) => state.span[0] <= time && time <= state.span[1];
    const markers = spacedEvents((event) => (inSpan(event) ? [x(event.time), bottom - 8] : null));
    const limits = this.#limits().filter((limit) => low < limit && limit < high);
    pen.clipped([left - 2, top, this.innerWidth + 4, bottom - top], () => {
      for (const [event, [at]] of markers)
        pen.vertical(at, top, bottom, event.colour, { alpha: 0.5 });
      for (const limit of limits) {
        pen.rectangle(
          [left, top, this.innerWidth, y(limit) - top],
          theme.limit,
          0.08 / limits.length,
        );
        pen.horizontal(left, right, y(limit), theme.limit);
      }
      for (const line of [...lines].sort((a, b) => isProminent(a) - isProminent(b))) {
        this.#drawLine(pen, line, outline(line.curve, x, y));
      }
    });
    if (limits.length) {
      const limit = limits.at(-1),
        words = limit ? `w_max ${formatted(limit)}` : "w_max";
      pen.text(words, [left + 6, y(limit) - 7], theme.limit, { align: "left", halo: theme.paper });
    }
    for (const [event, point] of markers) pen.badge(event, point);
    this.#nameLineEnds(pen, lines, y, [right + 4, top, bottom]);
  }

  #drawLine(pen, line, points) {
    // The first of a few flights is broad and pale, so that those that agree with it still show.
    const isReference = flights.length > 1 && flights.length <= FEW_FLIGHTS && line.flight === 0;
    const style = !isProminent(line)
      ? { alpha: 0.3 }
      : isReference
        ? { width: 3.5, alpha: 0.6 }
        : { width: 1.6 };
    pen.stroke(points, line.colour, { ...style, dashes: DASHES[line.role] });
    const isSparse = points.length < this.innerWidth / 12 && !line.role && !line.peaks;
    points.forEach((point, i) => {
      if (point && (isSparse || !(points[i - 1] || points[i + 1])))
        pen.dot(point, 2, line.colour, style.alpha);
    });
  }

  /** Lines that end together share a label, since one hides the others. */
  #nameLineEnds(pen, lines, y, [x, top, bottom]) {
    const groups = [];
    for (const line of lines.filter(
      ({ flight, component }) => flight === state.focus && component,
    )) {
      const level = y(line.curve.values[rowAt(line.curve.time, state.span[1])]);
      if (!(level >= top && level <= bottom)) continue;
      const group = groups.find((other) => Math.abs(other.level - level) < 11);
      if (group) group.members.push(line);
      else groups.push({ level, members: [line] });
    }
    for (const { level, members } of groups) {
      const names = [...new Set(members.map((line) => line.component))].join(" ");
      const role = members.every((line) => line.role === "cmd") ? "cmd " : "";
      const words = [role + names, names].find((text) => text.length <= 9);
      if (words) pen.text(words, [x, level], theme.quiet, { align: "left" });
    }
  }
}

const plotViews = plots.map((plot) => new PlotView(plot));
find("#plots").append(...plotViews.map((view) => view.figure));

painters.push(() => {
  for (const { figure, plot } of plotViews) figure.hidden = !plot.shown;
  for (const view of plotViews) if (view.plot.shown) view.paint();
});
