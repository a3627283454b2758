// The WebGL2 back end. Splats and harmonics lie in integer textures, 16 bytes a texel.

import { say, settings } from "../page.js";
import fragmentShader from "./splat.frag" with { type: "text" };
import vertexShader from "./splat.vert" with { type: "text" };

const ROW_TEXELS = 4096; // as in splat.vert
const ROW_WORDS = 4 * ROW_TEXELS;

/** A function that gives a framebuffer of half floats, of a canvas's size. */
function halfFloatTarget(gl) {
  const { FRAMEBUFFER, RENDERBUFFER } = gl;
  const [framebuffer, storage] = [gl.createFramebuffer(), gl.createRenderbuffer()];
  gl.bindRenderbuffer(RENDERBUFFER, storage);
  gl.bindFramebuffer(FRAMEBUFFER, framebuffer);
  gl.framebufferRenderbuffer(FRAMEBUFFER, gl.COLOR_ATTACHMENT0, RENDERBUFFER, storage);
  let size;
  return ({ width, height }) => {
    if (size !== `${width} ${height}`)
      gl.renderbufferStorage(RENDERBUFFER, gl.RGBA16F, width, height);
    size = `${width} ${height}`;
    return framebuffer;
  };
}

export function createWebGL(canvas, count, harmonics) {
  const gl = canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false });
  if (!gl) throw new Error("This page needs WebGL2 or WebGPU, and this browser offers neither.");
  canvas.addEventListener("webglcontextlost", () => say("The GPU was lost; reload the page."));

  const program = gl.createProgram();
  [fragmentShader, vertexShader].forEach((source, i) => {
    const shader = gl.createShader(i ? gl.VERTEX_SHADER : gl.FRAGMENT_SHADER);
    gl.shaderSource(shader, `#version 300 es\n${source}`);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  });
  gl.linkProgram(program);
  gl.useProgram(program);

  /** Make a texture the current one, and return a function that fills it from word `first` on. */
  function createTexture(unit, name, wordCount) {
    const { TEXTURE_2D } = gl;
    gl.activeTexture(gl.TEXTURE0 + unit);
    gl.bindTexture(TEXTURE_2D, gl.createTexture());
    gl.texParameteri(TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    gl.texParameteri(TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
    gl.texStorage2D(TEXTURE_2D, 1, gl.RGBA32UI, ROW_TEXELS, Math.ceil(wordCount / ROW_WORDS));
    gl.uniform1i(gl.getUniformLocation(program, name), unit);
    return (words, first) => {
      const fill = (row, width, rows) => {
        const data = words.subarray(row * ROW_WORDS);
        gl.texSubImage2D(
          TEXTURE_2D,
          0,
          0,
          row,
          width,
          rows,
          gl.RGBA_INTEGER,
          gl.UNSIGNED_INT,
          data,
        );
      };
      const top = Math.floor(first / ROW_WORDS);
      const last = Math.floor((wordCount - 1) / ROW_WORDS);
      if (top < last) fill(top, ROW_TEXELS, last - top);
      fill(last, wordCount / 4 - last * ROW_TEXELS, 1);
    };
  }

  createTexture(1, "harmonics", harmonics.length)(harmonics, 0);
  const fillSplats = createTexture(0, "splats", 8 * count);
  gl.bindBufferBase(gl.UNIFORM_BUFFER, 0, gl.createBuffer());
  gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
  gl.enableVertexAttribArray(0);
  gl.vertexAttribIPointer(0, 1, gl.UNSIGNED_INT, 0, 0);
  gl.vertexAttribDivisor(0, 1);
  // Harmonics make colours above 1, which eight bits would clip at every layer.
  const halfFloats =
    settings.harmonicBytes && gl.getExtension("EXT_color_buffer_float") && halfFloatTarget(gl);
  gl.enable(gl.BLEND);
  gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  gl.clearColor(...settings.background, 1);
  if (gl.getError()) {
    throw new Error(gl.getProgramInfoLog(program) || "The scene is too large for this device.");
  }

  return {
    name: "webgl2",
    setSplats: (words, first) => fillSplats(words, 8 * first),
    setOrder: (order) => gl.bufferData(gl.ARRAY_BUFFER, order, gl.DYNAMIC_DRAW),
    draw(view, visible) {
      gl.bufferData(gl.UNIFORM_BUFFER, view, gl.DYNAMIC_DRAW);
      const { DRAW_FRAMEBUFFER, COLOR_BUFFER_BIT } = gl;
      const area = [0, 0, canvas.width, canvas.height];
      gl.bindFramebuffer(gl.FRAMEBUFFER, halfFloats ? halfFloats(canvas) : null);
      gl.viewport(...area);
      gl.clear(COLOR_BUFFER_BIT);
      gl.drawArraysInstanced(gl.TRIANGLE_STRIP, 0, 4, visible);
      gl.bindFramebuffer(DRAW_FRAMEBUFFER, null);
      if (halfFloats) gl.blitFramebuffer(...area, ...area, COLOR_BUFFER_BIT, gl.NEAREST);
    },
  };
}
