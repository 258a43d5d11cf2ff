// Draws the course and the vehicles with WebGL 2.

const NEXT_GATE = [...colourOf("#2bff88"), 1], OTHER_GATE = [...colourOf("#ff7b29"), 1];
const RIVAL_COLOURS = ["#12b5f0", "#f0268c", "#ffd21f", "#a56bff", "#5fe33c", "#f2f2f2", "#ff3b3b"];
const MOST_PIXELS = 2.6e6;

// A matrix is 16 numbers, column by column.
const placing = (axes, position) => [...axes.flatMap((axis) => [...axis, 0]), ...position, 1];
const IDENTITY = placing(UNIT_AXES, [0, 0, 0]);

/** `camera.seen` as a matrix, with a row for the depth buffer. */
function projecting({ position, rows: [right, up, forward] }) {
  const near = 0.03, row = (axis, offset = 0) => [...axis, offset - dot(axis, position)];
  const rows = [row(right), row(up), row(scaled(forward, 0.99999), -2 * near), row(forward)];
  return [0, 1, 2, 3].flatMap((column) => rows.map((each) => each[column]));
}

class Painter {
  constructor(gl, course) {
    Object.assign(this, { gl, course });
    this.backdrop = this.program(BACKDROP_GLSL);
    this.meshes = this.program(MESH_GLSL);
    this.solids = this.uploaded(solidsOf(course));
    this.markings = this.uploaded(markingsOf(course));
    this.gates = course.gates.map((gate) => this.uploaded(gateMesh(gate.bars)));
    this.trail = this.uploaded(new Mesh());
    this.airframes = new Map();
  }

  program(sources) {
    const { gl } = this, program = gl.createProgram(), uniforms = {};
    [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].forEach((type, i) => {
      const shader = gl.createShader(type);
      gl.shaderSource(shader, SHARED_GLSL + sources[i]);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    });
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) {
      throw new Error(`WebGL refused a shader: ${gl.getAttachedShaders(program).map((each) => gl.getShaderInfoLog(each)).join(" ")}`);
    }
    return { program, at: (name) => (uniforms[name] ??= gl.getUniformLocation(program, name)) };
  }

  uploaded(mesh, into = null) {
    const { gl } = this, { array, buffer } = into ?? { array: gl.createVertexArray(), buffer: gl.createBuffer() };
    gl.bindVertexArray(array);
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(mesh.numbers), into ? gl.STREAM_DRAW : gl.STATIC_DRAW);
    [3, 3, 4].forEach((size, i) => {
      gl.enableVertexAttribArray(i);
      gl.vertexAttribPointer(i, size, gl.FLOAT, false, 4 * VERTEX_SIZE, 12 * i);
    });
    return { array, buffer, count: mesh.numbers.length / VERTEX_SIZE };
  }

  airframe(shape) {
    if (!this.airframes.has(shape)) {
      const { frame, discs } = vehicleMeshes(shape);
      this.airframes.set(shape, { frame: this.uploaded(frame), discs: this.uploaded(discs) });
    }
    return this.airframes.get(shape);
  }

  use({ program, at }, camera, seconds) {
    const { gl } = this;
    gl.useProgram(program);
    gl.uniform3fv(at("eye"), camera.position);
    gl.uniform1f(at("ground"), this.course.ground);
    gl.uniform1f(at("time"), seconds % 3600);
  }

  draw(mesh, matrix = IDENTITY, tint = [1, 1, 1, 1]) {
    const { gl, meshes } = this;
    gl.uniformMatrix4fv(meshes.at("placing"), false, matrix);
    gl.uniform4fv(meshes.at("tint"), tint);
    gl.bindVertexArray(mesh.array);
    gl.drawArrays(gl.TRIANGLES, 0, mesh.count);
  }

  /** Each vehicle has a `shape`, a `matrix`, a `colour`, a `trail` and whether it `isSeen`. */
  paint(camera, vehicles, nextGate, seconds) {
    const { gl } = this, { canvas } = gl;
    fitCanvas(canvas, Math.min(devicePixelRatio, Math.sqrt(MOST_PIXELS / (canvas.clientWidth * canvas.clientHeight))));
    gl.viewport(0, 0, canvas.width, canvas.height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT | gl.STENCIL_BUFFER_BIT);
    gl.disable(gl.DEPTH_TEST);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
    this.use(this.backdrop, camera, seconds);
    gl.uniformMatrix3fv(this.backdrop.at("axes"), false, camera.axes.flat());
    gl.uniform2fv(this.backdrop.at("tangents"), camera.tangents);
    gl.bindVertexArray(null);
    gl.drawArrays(gl.TRIANGLES, 0, 3);

    this.use(this.meshes, camera, seconds);
    gl.uniformMatrix4fv(this.meshes.at("projecting"), false, projecting(camera));
    this.draw(this.markings);
    this.paintShadows(vehicles);
    gl.enable(gl.DEPTH_TEST);
    const seen = vehicles.filter((vehicle) => vehicle.isSeen);
    this.paintSolids(seen, nextGate);

    gl.depthMask(false);
    for (const { shape, matrix, colour, trail } of seen) {
      this.draw(this.airframe(shape).discs, matrix, [...colour, 0.42]);
      const spread = (i) => scaled(add(camera.axes[2], camera.axes[1], 0.4), (0.045 * i) / trail.length);
      this.trail = this.uploaded(new Mesh().ribbon(trail, spread, colour, GLOW), this.trail);
      this.draw(this.trail, IDENTITY, [1, 1, 1, 0.7]);
    }
    gl.depthMask(true);
  }

  paintSolids(vehicles, nextGate) {
    this.draw(this.solids);
    this.gates.forEach((gate, i) => this.draw(gate, IDENTITY, i === nextGate ? NEXT_GATE : OTHER_GATE));
    for (const { shape, matrix, colour } of vehicles) this.draw(this.airframe(shape).frame, matrix, [...colour, 1]);
  }

  /** Flattened on to the ground. The stencil lets each pixel be darkened once. */
  paintShadows(vehicles) {
    const { gl } = this;
    gl.enable(gl.STENCIL_TEST);
    gl.stencilFunc(gl.EQUAL, 0, 255);
    gl.stencilOp(gl.KEEP, gl.KEEP, gl.INCR);
    gl.uniform1f(this.meshes.at("isShadow"), 1);
    this.paintSolids(vehicles, -1);
    gl.uniform1f(this.meshes.at("isShadow"), 0);
    gl.disable(gl.STENCIL_TEST);
  }
}
