// Keeps the picture up to date with the splats and the camera. Nothing runs while neither changes.

import { cameraPose, onCameraChange, setClearance, view } from "./camera/camera.js";
import { focalLength } from "./camera/geometry.js";
import { attachControls } from "./controls.js";
import { canvas, restartBackend, startBackend } from "./gpu/display.js";
import { settings } from "./page.js";
import sortSource from "./sort.worker.js?raw";
import { fail } from "./ui/status.js";
import { minus } from "./vectors.js";
import { workerFunction } from "./worker.js";

/** More device pixels than this to a CSS pixel cost much and show little. */
const HIGHEST_DENSITY = 2;
/** Keeps a GPU that fails at every start from being started in a tight loop. */
const RESTART_PAUSE_MS = 200;

/** The subtraction is done in 64 bits, so the camera moves smoothly far from the origin. */
function poseOnGPU() {
  const pose = cameraPose();
  return { ...pose, eye: minus(pose.eye, settings.origin) };
}

export class Stage {
  #sortInWorker = workerFunction(sortSource);
  /** Slots that have changed since the last sort began. @type {Slots[]} */
  #changed = [];
  /** @type {Promise<void> | null} */
  #sorting = null;
  #stale = false;
  #drawPending = false;
  #awaitingData = true;
  #order = new Uint32Array();
  /** Called when the changes so far have reached the GPU. @type {(() => void)[]} */
  #waiting = [];
  /** @type {Backend | null} */
  #backend = null;
  #splats;

  /** The stage draws from these arrays, which their owner may change. @param {Splats} splats */
  static async create(splats) {
    const stage = new Stage(splats);
    stage.#adopt(await startBackend(splats));
    attachControls(splats);
    onCameraChange(() => stage.#refresh());
    return stage;
  }

  /** @param {Splats} splats */
  constructor(splats) {
    this.#splats = splats;
  }

  get count() {
    return this.#splats.records.length / 8;
  }

  /**
   * Draw the splats again, given which have changed. Resolves once those are on the GPU.
   * @param {Slots[]} changed
   * @returns {Promise<void>}
   */
  show(changed = [[0, this.count]]) {
    this.#changed = this.#changed.concat(changed.filter(([first, end]) => first < end));
    return new Promise((resolve) => {
      this.#waiting.push(resolve);
      this.#refresh();
    });
  }

  /** Whether more splats are on their way. The canvas is `aria-busy` until the picture is final. */
  set awaitingData(/** @type {boolean} */ awaiting) {
    this.#awaitingData = awaiting;
    this.#markBusy();
  }

  #markBusy() {
    const busy = this.#awaitingData || this.#sorting || this.#drawPending || !this.#backend;
    canvas().setAttribute("aria-busy", String(!!busy));
  }

  /** @param {Backend} backend */
  #adopt(backend) {
    this.#backend = backend;
    backend.lost.then(() => (backend === this.#backend ? this.restart() : null)).catch(fail);
  }

  /** Start the back end again: after the GPU was lost, or once the arrays have been replaced. */
  async restart() {
    this.#backend = null;
    this.#markBusy();
    await new Promise((resolve) => setTimeout(resolve, RESTART_PAUSE_MS));
    this.#adopt(await restartBackend(this.#splats));
    this.#order = new Uint32Array();
    this.show();
  }

  // The last order serves until the next is ready, so that a slow sort does not slow the camera.
  #refresh() {
    this.#stale = true;
    this.#sorting ??= this.#sortWhileStale().catch((error) => void fail(error));
    this.#requestDraw();
  }

  async #sortWhileStale() {
    while (this.#stale) {
      this.#stale = false;
      const [changed, waiting] = [this.#changed.splice(0), this.#waiting.splice(0)];
      const { first, moved } = this.#centersOf(changed);
      const question = { count: this.count, first, moved, pose: poseOnGPU() };
      const { order, clearance } = await this.#sortInWorker(question, [moved.buffer]);
      // New splats go to the GPU together with their order; in the old order they would flicker.
      for (const slots of changed) this.#backend?.upload(slots);
      this.#backend?.setOrder(order);
      this.#order = order;
      setClearance(clearance);
      this.#requestDraw();
      for (const resolve of waiting) resolve();
    }
    this.#sorting = null;
  }

  /** The centres of all splats from the first changed one to the last. @param {Slots[]} changed */
  #centersOf(changed) {
    const first = changed.reduce((least, slots) => Math.min(least, slots[0]), this.count);
    const end = changed.reduce((most, slots) => Math.max(most, slots[1]), first);
    const floats = new Float32Array(this.#splats.records.buffer);
    const moved = new Float32Array(3 * (end - first));
    for (let from = 8 * first, to = 0; to < moved.length; from += 8) {
      for (let axis = 0; axis < 3; axis++) moved[to++] = floats[from + axis];
    }
    return { first, moved };
  }

  #requestDraw() {
    if (!this.#drawPending) requestAnimationFrame(() => this.#draw());
    this.#drawPending = true;
    this.#markBusy();
  }

  #draw() {
    this.#drawPending = false;
    this.#markBusy();
    if (!this.#backend) return;
    const target = canvas();
    const fitting = this.#backend.longestSide / Math.max(innerWidth, innerHeight);
    const density = Math.min(devicePixelRatio, HIGHEST_DENSITY, fitting);
    const [width, height] = [innerWidth, innerHeight].map(
      (side) => Math.round(side * density) || 1,
    );
    if (target.width !== width || target.height !== height) {
      Object.assign(target, { width, height });
    }
    const { right, down, forward, eye, near } = poseOnGPU();
    const focal = focalLength(view) * density;
    // The layout of the shaders' View block.
    const values = [right, 0, down, 0, forward, 0, eye, focal, width, height, near];
    values.push(Number(settings.antialiased), Number(!!this.#splats.harmonics), 0, 0, 0);
    this.#backend.draw(new Float32Array(values.flat()), this.#order.length);
  }
}
