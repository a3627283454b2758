// The entry point of a page that shows one scene.

import { brokeOff, embedded, fail, request, settings } from "./page.js";
import { createStage } from "./stage.js";

async function load(name, bytesPerSplat) {
  const url = settings.urls[name];
  const data = await (url ? await request(url) : embedded(name)).arrayBuffer().catch(brokeOff);
  if (data.byteLength !== settings.count * bytesPerSplat) {
    throw new Error("The data is incomplete, or belongs to another page.");
  }
  return data;
}

/** Pad each channel's leading byte and coefficients to the 16 bytes that a shader fetches at once. */
async function loadHarmonics(stride) {
  if (!stride) return new Uint32Array(4);
  const stored = new Uint8Array(await load("harmonics", 3 * stride));
  const padded = new Uint8Array(settings.count * 48);
  for (let from = 0, to = 0; to < padded.length; to += 16) {
    for (let k = 0; k < stride; k++) padded[to + k] = stored[from++];
  }
  return new Uint32Array(padded.buffer);
}

async function start() {
  const show = await createStage(settings.count, await loadHarmonics(settings.harmonicBytes));
  show(await load("splat", 32), 0);
}

start().catch(fail);
