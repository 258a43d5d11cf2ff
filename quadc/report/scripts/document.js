// A page's elements, and the bytes that Python wrote into it.

const find = (selector) => document.querySelector(selector);

/** Strings among the children become text, never markup. */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function show(selector, text) {
  const target = find(selector);
  if (target.textContent !== text) target.textContent = text;
}

/** Gives it `density` pixels to a CSS pixel. Setting a size is slow, even if it is the same. */
function fitCanvas(canvas, density) {
  const sides = [canvas.clientWidth, canvas.clientHeight];
  const [width, height] = sides.map((side) => Math.max(1, Math.round(side * density)));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
}

/** A loop, since `Uint8Array.from` is slow on megabytes. */
function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}
