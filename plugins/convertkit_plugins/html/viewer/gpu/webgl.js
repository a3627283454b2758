// The WebGL2 back end. Splats and harmonics lie in integer textures, 16 bytes a texel.

import { settings } from "../page.js";
import fragmentShader from "./splat.frag?raw";
import vertexShader from "./splat.vert?raw";

/** @typedef {WebGL2RenderingContext} GL */

/** @param {GL} gl @param {number} rowBits the base-2 logarithm of the textures' width */
function useProgram(gl, rowBits) {
  const program = gl.createProgram();
  [fragmentShader, vertexShader].forEach((source, i) => {
    const shader = /** @type {WebGLShader} */ (
      gl.createShader(i ? gl.VERTEX_SHADER : gl.FRAGMENT_SHADER)
    );
    gl.shaderSource(shader, `#version 300 es\n#define ROW_BITS ${rowBits}u\n${source}`);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  });
  gl.linkProgram(program);
  gl.useProgram(program);
  return program;
}

/**
 * Make a texture for `words`, and return a function that copies the rows with some slots into it.
 * @param {GL} gl
 * @param {number} unit
 * @param {Uint32Array} words
 * @param {number} width in texels
 * @param {number} texelsPerSplat
 */
function createTexture(gl, unit, words, width, texelsPerSplat) {
  const { TEXTURE_2D, RGBA_INTEGER, UNSIGNED_INT } = gl;
  const texels = words.length / 4;
  gl.activeTexture(gl.TEXTURE0 + unit);
  gl.bindTexture(TEXTURE_2D, gl.createTexture());
  gl.texParameteri(TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
  gl.texParameteri(TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
  gl.texStorage2D(TEXTURE_2D, 1, gl.RGBA32UI, width, Math.ceil(texels / width));

  /** @param {number} start a texel @param {number} columns @param {number} rows */
  function fill(start, columns, rows) {
    const [x, y, data] = [start % width, Math.floor(start / width), words.subarray(4 * start)];
    gl.texSubImage2D(TEXTURE_2D, 0, x, y, columns, rows, RGBA_INTEGER, UNSIGNED_INT, data);
  }

  return (/** @type {Slots} */ slots) => {
    gl.activeTexture(gl.TEXTURE0 + unit);
    // At most three rectangles: the end of a row, whole rows, and the start of a row.
    for (let [start, end] = slots.map((slot) => slot * texelsPerSplat); start < end; ) {
      const columns = Math.min(end - start, width - (start % width));
      const rows = columns === width ? Math.floor((end - start) / width) : 1;
      fill(start, columns, rows);
      start += columns * rows;
    }
  };
}

/** A function that gives a framebuffer of half floats, of a canvas's size. @param {GL} gl */
function halfFloatTarget(gl) {
  const { FRAMEBUFFER, RENDERBUFFER } = gl;
  const [framebuffer, storage] = [gl.createFramebuffer(), gl.createRenderbuffer()];
  gl.bindRenderbuffer(RENDERBUFFER, storage);
  gl.bindFramebuffer(FRAMEBUFFER, framebuffer);
  gl.framebufferRenderbuffer(FRAMEBUFFER, gl.COLOR_ATTACHMENT0, RENDERBUFFER, storage);
  let size = "";
  return (/** @type {HTMLCanvasElement} */ { width, height }) => {
    if (size !== `${width} ${height}`) {
      gl.renderbufferStorage(RENDERBUFFER, gl.RGBA16F, width, height);
    }
    size = `${width} ${height}`;
    return framebuffer;
  };
}

/** @param {HTMLCanvasElement} canvas @param {Splats} splats @returns {Backend} */
export function createWebGL(canvas, { records, harmonics }) {
  const alpha = settings.background[3] < 1;
  const gl = canvas.getContext("webgl2", { alpha, antialias: false, depth: false });
  if (!gl) throw new Error("This page needs WebGL2, and this browser does not offer it.");
  const lost = new Promise((resolve) => canvas.addEventListener("webglcontextlost", resolve));
  const tooLarge = "The scene is too large for this device.";

  // The textures are the smallest square of a power of two that holds the data, cut to length.
  const rowBits = Math.ceil(Math.log2((harmonics ?? records).length / 4) / 2);
  const width = 2 ** rowBits;
  if (width > gl.getParameter(gl.MAX_TEXTURE_SIZE)) throw new Error(tooLarge);
  const program = useProgram(gl, rowBits);
  gl.uniform1i(gl.getUniformLocation(program, "harmonics"), harmonics ? 1 : 0);
  const fills = [createTexture(gl, 0, records, width, 2)];
  if (harmonics) fills.push(createTexture(gl, 1, harmonics, width, 3));

  gl.bindBufferBase(gl.UNIFORM_BUFFER, 0, gl.createBuffer());
  gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
  gl.enableVertexAttribArray(0);
  gl.vertexAttribIPointer(0, 1, gl.UNSIGNED_INT, 0, 0);
  gl.vertexAttribDivisor(0, 1);
  // Harmonics make colours above 1, which eight bits would clip at every layer.
  const halfFloats = harmonics && gl.getExtension("EXT_color_buffer_float") && halfFloatTarget(gl);
  gl.enable(gl.BLEND);
  gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  gl.clearColor(...settings.background);
  if (gl.getError()) throw new Error(gl.getProgramInfoLog(program) || tooLarge);

  return {
    name: "webgl2",
    longestSide: gl.getParameter(gl.MAX_RENDERBUFFER_SIZE),
    lost,
    upload(slots) {
      for (const fill of fills) fill(slots);
    },
    setOrder: (order) => gl.bufferData(gl.ARRAY_BUFFER, order, gl.DYNAMIC_DRAW),
    draw(view, visible) {
      gl.bufferData(gl.UNIFORM_BUFFER, view, gl.DYNAMIC_DRAW);
      const { DRAW_FRAMEBUFFER, COLOR_BUFFER_BIT } = gl;
      const area = /** @type {const} */ ([0, 0, canvas.width, canvas.height]);
      gl.bindFramebuffer(gl.FRAMEBUFFER, halfFloats ? halfFloats(canvas) : null);
      gl.viewport(...area);
      gl.clear(COLOR_BUFFER_BIT);
      if (visible) gl.drawArraysInstanced(gl.TRIANGLE_STRIP, 0, 4, visible);
      gl.bindFramebuffer(DRAW_FRAMEBUFFER, null);
      if (halfFloats) gl.blitFramebuffer(...area, ...area, COLOR_BUFFER_BIT, gl.NEAREST);
    },
  };
}
