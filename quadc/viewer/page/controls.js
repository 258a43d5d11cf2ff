// Buttons, keys, the timeline and the list of events.

const KEYS = {
  " ": togglePlaying,
  arrowleft: (event) => stepBy(event.shiftKey ? -10 : -1),
  arrowright: (event) => stepBy(event.shiftKey ? 10 : 1),
  home: () => pauseAt(replay.start),
  end: () => pauseAt(replay.end),
  "[": () => changeSpeed(-1),
  "]": () => changeSpeed(1),
  p: () => jumpToEvent(-1),
  n: () => jumpToEvent(1),
  "+": () => zoomTime(0.5),
  "=": () => zoomTime(0.5),
  "-": () => zoomTime(2),
  0: showWholeTime,
  f: toggleFollow,
  t: toggleTop,
};

const BUTTONS = {
  play: togglePlaying,
  slower: KEYS["["],
  faster: KEYS["]"],
  "zoom-in": KEYS["+"],
  "zoom-all": showWholeTime,
  follow: toggleFollow,
  top: toggleTop,
  nearer: () => zoomCamera(1 / 1.5),
  further: () => zoomCamera(1.5),
};

for (const [id, onclick] of Object.entries(BUTTONS)) find(`#${id}`).onclick = onclick;

addEventListener("keydown", (event) => {
  const action = KEYS[event.key.toLowerCase()];
  // Many keyboards type brackets with AltGr or Option.
  const isBracket = "[]".includes(event.key);
  const isShortcut = event.metaKey || (!isBracket && (event.ctrlKey || event.altKey));
  const pressesControl = event.key === " " && event.target.matches("button, summary");
  if (!action || isShortcut || pressesControl) return;
  event.preventDefault();
  action(event);
});

// After a click with a pointer, Space should play, and not press that control again.
addEventListener(
  "click",
  (event) => event.detail && event.target.closest("button, summary")?.blur(),
);

/** A button that shows whether something is on. */
function toggle(button, isOn) {
  painters.push(() => button.setAttribute("aria-pressed", isOn()));
  return button;
}

toggle(find("#follow"), () => state.follow);
toggle(find("#top"), () => state.top);

for (const [focus, { label, colour }] of flights.entries()) {
  const button = element("button", { onclick: () => update({ focus }) }, swatch(colour), label);
  const chip = flights.length > 1 ? toggle(button, () => state.focus === focus) : null;
  find("#flights").append(chip ?? (label === find("h1").textContent ? "" : label));
}

for (const { plot, figure } of plotViews) {
  const onclick = () => {
    plot.shown = !plot.shown;
    find("#plots").prepend(figure); // where it will be seen
    update();
  };
  find("#signals").append(toggle(element("button", { onclick }, plot.title), () => plot.shown));
}

const eventButtons = events.map((event) =>
  element(
    "button",
    { onclick: () => showEvent(event) },
    element("b", { style: `background: ${event.colour}` }, event.number),
    element("time", {}, seconds(event.time)),
    element("i", {}, event.kind),
    element(
      "span",
      {},
      (flights.length > 1 ? `${flights[event.flight].label}: ` : "") + event.detail,
    ),
  ),
);
find("#events ol").append(...eventButtons.map((button) => element("li", {}, button)));
find("#events").hidden = !events.length;
find("#notes").textContent = [
  ...replay.notes,
  ...(boxes.length > MOST_BOXES ? [`The ${MOST_BOXES} boxes nearest the camera are drawn.`] : []),
].join(" ");

let latestEvent;
painters.push(() => {
  const button = eventButtons[rowAt(eventTimes, state.time)],
    list = find("#events");
  if (button === latestEvent) return;
  latestEvent?.removeAttribute("aria-current");
  latestEvent = button;
  if (!button) return;
  button.setAttribute("aria-current", "time");
  // Only the list may move: scrollIntoView would move the page too.
  const offset =
    button.parentElement.getBoundingClientRect().top - list.getBoundingClientRect().top;
  if (offset < 0 || offset > list.clientHeight - 30) list.scrollTop += offset;
});

const slider = Object.assign(find("#timeline input"), { min: replay.start, max: replay.end });
find("#clock").style.minWidth = `${seconds(replay.end).length}ch`;
slider.oninput = () => pauseAt(slider.valueAsNumber);

painters.push(() => {
  const pen = new Pen(find("#timeline canvas")),
    level = events.length ? 29 : 21;
  const x = (time) => 8 + (pen.width - 16) * clamp((time - replay.start) / (duration || 1), 0, 1);
  const bar = (from, to, colour, width, alpha) =>
    pen.horizontal(x(from), x(to), level, colour, { width, alpha, cap: "round" });
  if (state.span !== WHOLE_TIME) bar(...state.span, theme.accent, 14, 0.2);
  bar(replay.start, replay.end, theme.rule, 4);
  bar(replay.start, state.time, theme.accent, 4);
  for (const [event, point] of spacedEvents(({ time }) => [x(time), 10])) {
    pen.vertical(...point, level + 2, event.colour);
    pen.badge(event, point);
  }
  pen.dot([x(state.time), level], 7, theme.accent);

  slider.value = state.time;
  slider.setAttribute("aria-valuetext", seconds(state.time));
  show("#clock", seconds(state.time));
  show("#speed", `${state.speed}×`);
  show("#play", state.playing ? "Pause" : "Play");
  find("#zoom-all").disabled = state.span === WHOLE_TIME;
});

matchMedia("(prefers-color-scheme: dark)").onchange = () => {
  readTheme();
  update();
};
const resizes = new ResizeObserver(() => update());
for (const part of [stage, find("#plots")]) resizes.observe(part);
readTheme();
update();
