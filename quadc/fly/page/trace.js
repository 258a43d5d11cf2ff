// A flight as an .npz trace, whose scenario holds the pilot's inputs.

/** What the file needs, copied out, since the flight's slot will be used again. */
function takeTrace(flight) {
  flight.drain();
  flight.core.calls.observe(flight.slot);
  const { columns } = flight.snapshot, blocks = flight.rows.filter((rows) => rows.length);
  const isCut = flight.step > KEPT_STEPS;
  if (!isCut) blocks.push(Float64Array.from(columns, (place) => flight.words[place]));
  const { vehicle, scalar, rates } = flight;
  const mishap = isCut && flight.mishap?.step > KEPT_STEPS ? null : flight.mishap, hasDiverged = flight.hasDiverged && !isCut;
  return {
    ...{ vehicle, scalar, rates, mishap, hasDiverged, isCut, hasCrashed: Boolean(mishap && flight.crash), blocks, width: columns.length },
    inputs: flight.inputs.slice(0, 5 * flight.inputCount),
    requests: [...flight.requests],
  };
}

function aboutOf(trace, tables) {
  const about = structuredClone(trace.vehicle.about), last = trace.blocks.at(-1);
  const component = (use) => about.scenario.components.find((each) => each.use === use);
  about.scenario.duration = Math.round(1000 * last[last.length - trace.width] + trace.hasDiverged) / 1000;

  // A key that looked like a whole number would be moved to the front.
  const table = (component("controller/schedule").at = {});
  for (let i = 0; i < trace.inputs.length; i += 5) {
    table[(trace.inputs[i] / 1000).toFixed(3)] = [...trace.inputs.subarray(i + 1, i + 5)];
  }
  const mission = trace.requests.flatMap(([step, name]) => [{ at: step / 1000 }, name]);
  Object.assign(component("controller/flight_stack"), trace.rates, { scalar: trace.scalar, mission });

  const { step, cause } = trace.mishap ?? {}, words = tables.crash_words[cause];
  about.events = words ? [{ time: step / 1000, kind: "crash", cause, detail: `crashed: ${words}`, vehicle: "" }] : [];
  const detail = "the flight went on, but only its first hour was kept";
  if (trace.isCut) about.events.push({ time: about.scenario.duration, kind: "note", cause: "limit", detail, vehicle: "" });
  about.outcome = trace.hasDiverged ? "diverged" : trace.hasCrashed ? "crashed" : "finished";
  return about;
}

function npzOf(trace, tables) {
  const about = aboutOf(trace, tables), files = [];
  const rows = trace.blocks.reduce((sum, block) => sum + block.length, 0) / trace.width;
  let column = 0;
  for (const [name, { components }] of Object.entries(about.signals)) {
    const size = components.length || 1, values = new Float64Array(rows * size);
    let to = 0;
    for (const block of trace.blocks) {
      for (let from = column; from < block.length; from += trace.width) {
        for (let i = 0; i < size; i++) values[to++] = block[from + i];
      }
    }
    files.push([name, npyOf("<f8", components.length ? `${rows}, ${size}` : `${rows},`, values)]);
    column += size;
  }
  const letters = Uint32Array.from(JSON.stringify(about), (letter) => letter.codePointAt(0));
  return zipOf([...files, ["about", npyOf(`<U${letters.length}`, "", letters)]]);
}

function npyOf(type, shape, values) {
  const header = `{'descr': '${type}', 'fortran_order': False, 'shape': (${shape}), }`.padEnd(117);
  const bytes = new Uint8Array(128 + values.byteLength);
  bytes.set(Uint8Array.from(`\x93NUMPY\x01\x00\x76\x00${header}\n`, (letter) => letter.charCodeAt(0)));
  bytes.set(new Uint8Array(values.buffer), 128);
  return bytes;
}

const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});

function crcOf(bytes) {
  let crc = ~0;
  for (let i = 0; i < bytes.length; i++) crc = (crc >>> 8) ^ CRC_TABLE[(crc ^ bytes[i]) & 255];
  return ~crc >>> 0;
}

/** Uncompressed. Every field is written as 16-bit words, the low one first. */
function zipOf(files) {
  const wide = (value) => [value & 0xffff, value >>> 16];
  const parts = [], directory = [];
  let offset = 0, directorySize = 0;
  for (const [stem, bytes] of files) {
    const name = new TextEncoder().encode(`${stem}.npy`), size = wide(bytes.length);
    const shared = [20, 0, 0, 0, 0x21, ...wide(crcOf(bytes)), ...size, ...size, name.length, 0];
    parts.push(Uint16Array.of(0x4b50, 0x0403, ...shared), name, bytes);
    directory.push(Uint16Array.of(0x4b50, 0x0201, 20, ...shared, 0, 0, 0, 0, 0, ...wide(offset)), name);
    offset += 30 + name.length + bytes.length;
    directorySize += 46 + name.length;
  }
  const end = Uint16Array.of(0x4b50, 0x0605, 0, 0, files.length, files.length, ...wide(directorySize), ...wide(offset), 0);
  return new Blob([...parts, ...directory, end], { type: "application/zip" });
}
