// Keeps the picture up to date with the splats and the camera. Nothing runs while neither changes.

import { attachControls } from "./controls.js";
import { createWebGL } from "./gpu/webgl.js";
import { createWebGPU } from "./gpu/webgpu.js";
import { cameraPose } from "./orbit.js";
import { element, fail, say, settings } from "./page.js";
import sortSource from "./sort.worker.js" with { type: "text" };
import { workerFunction } from "./worker.js";

/**
 * Start a back end for `count` splats, and return `show(records, first)`, which draws an
 * ArrayBuffer of 32-byte .splat records, of which those from `first` on have changed.
 */
export async function createStage(count, harmonics) {
  const canvas = element("view");
  const gpu =
    (await createWebGPU(canvas, count, harmonics).catch(() => null)) ??
    createWebGL(canvas, count, harmonics);
  const sortInWorker = workerFunction(sortSource);
  let floats, moved, sorting, stale, drawing, visible;

  function draw() {
    const { clientWidth, clientHeight } = canvas;
    const density = Math.min(devicePixelRatio, 2);
    const width = Math.round(clientWidth * density) || 1;
    const height = Math.round(clientHeight * density) || 1;
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    const { right, down, forward, eye, near } = cameraPose();
    const focal = Math.min(width, height) * settings.focal;
    // The shaders' View.
    const view = [right, 0, down, 0, forward, 0, eye, focal, width, height, near];
    view.push(settings.antialiased, settings.harmonicBytes, 0, 0, 0);
    gpu.draw(new Float32Array(view.flat()), visible);
    drawing = false;
    canvas.setAttribute("aria-busy", sorting);
  }

  function requestDraw() {
    if (visible >= 0 && !drawing) drawing = requestAnimationFrame(draw);
  }

  async function sort() {
    sorting = true;
    while (stale) {
      const centers = new Float32Array(moved ? 3 * count : 0);
      for (let i = 0, at = 0; at < centers.length; i += 8) {
        for (let axis = 0; axis < 3; axis++) centers[at++] = floats[i + axis];
      }
      stale = moved = false;
      const order = await sortInWorker([centers, cameraPose()], [centers.buffer]);
      gpu.setOrder(order);
      visible = order.length;
      requestDraw();
    }
    sorting = false;
  }

  // The last order serves until the next is ready, so that a slow sort does not slow the camera.
  function refresh() {
    stale = !!floats;
    canvas.setAttribute("aria-busy", true);
    if (!sorting) sort().catch(fail);
    requestDraw();
  }

  canvas.dataset.backend = gpu.name;
  attachControls(canvas, refresh);
  addEventListener("resize", refresh);
  return (records, first) => {
    if (!floats) {
      say("");
      element("hint").hidden = false;
    }
    floats = new Float32Array(records);
    moved = true;
    gpu.setSplats(new Uint32Array(records), first);
    refresh();
  };
}
