// Turns the texels of some runs of a SOG's splats into .splat records and harmonics.

import { paletteOf } from "./palette.js";

/** @import { Tables } from "./meta.js" */
/** The texels of one run, by the role of their image. @typedef {Record<string, Bytes>} Part */

/** @param {Tables} tables @param {Vector} shift @param {Part} part @param {Float32Array} floats */
function storeGeometry({ mins, maxs, scales }, shift, part, floats) {
  const { low, high } = part;
  for (let axis = 0; axis < 3; axis++) {
    const [least, step] = [mins[axis], (maxs[axis] - mins[axis]) / 65535];
    for (let from = axis, to = axis; from < low.length; from += 4, to += 8) {
      const mapped = least + step * (low[from] + 256 * high[from]);
      floats[to] = Math.sign(mapped) * (Math.exp(Math.abs(mapped)) - 1) + shift[axis];
      floats[to + 3] = scales[axis][part.scales[from]];
    }
  }
}

/** Versions 1 and 2 leave out the largest component. @param {Bytes} texels @param {number} at @param {Float64Array} q */
function fromSmallestThree(texels, at, q) {
  const dropped = texels[at + 3] - 252;
  if (dropped < 0) return q.set([1, 0, 0, 0]);
  let rest = 1;
  for (let i = 0; i < 3; i++) {
    const value = (texels[at + i] / 255 - 0.5) * Math.SQRT2;
    q[i < dropped ? i : i + 1] = value;
    rest -= value * value;
  }
  q[dropped] = Math.sqrt(Math.max(0, rest));
}

/** Version 3 has the axis times the angle. @param {Bytes} texels @param {number} at @param {Float64Array} q */
function fromAxisAngle(texels, at, q) {
  for (let i = 0; i < 3; i++) q[i + 1] = (texels[at + i] - 128) / 127;
  const length = Math.sqrt(q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
  const factor = length && Math.sin((Math.PI / 2) * length) / length;
  q[0] = Math.cos((Math.PI / 2) * length);
  for (let i = 1; i < 4; i++) q[i] *= factor;
}

/** @param {number} version @param {Bytes} texels @param {Uint8ClampedArray} bytes */
function storeRotations(version, texels, bytes) {
  const [decode, q] = [version === 3 ? fromAxisAngle : fromSmallestThree, new Float64Array(4)];
  const { abs, max } = Math;
  for (let from = 0, to = 28; from < texels.length; from += 4, to += 32) {
    decode(texels, from, q);
    // The shaders normalise, so the largest component may as well use the whole range of a byte.
    const factor = 127 / max(abs(q[0]), abs(q[1]), abs(q[2]), abs(q[3]));
    for (let i = 0; i < 4; i++) bytes[to + i] = 128 + factor * q[i];
  }
}

/**
 * A byte cannot hold a colour above 1, and without harmonics there is no other place for the rest.
 * So the colour is divided by 2^(g/3), and the three bits of g are kept as the signs of the scales.
 * @param {Tables} tables @param {Bytes} texels @param {Uint8ClampedArray} bytes
 */
function storeBrightColors({ colors }, texels, bytes) {
  for (let from = 0, to = 0; from < texels.length; from += 4, to += 32) {
    const [red, green, blue] = [texels[from], texels[from + 1], texels[from + 2]];
    const brightest = Math.max(colors[0][red], colors[1][green], colors[2][blue]);
    if (!(brightest > 1)) continue;
    const gain = Math.min(7, Math.ceil(3 * Math.log2(brightest)));
    for (let i = 0; i < 3; i++) {
      bytes[to + 24 + i] = (255 * colors[i][texels[from + i]]) / 2 ** (gain / 3);
      bytes[to + 15 + 4 * i] |= ((gain >> i) & 1) << 7;
    }
  }
}

/**
 * With harmonics, the whole part of a colour outside 0…1 goes into their leading byte.
 * @param {Tables} tables
 * @param {Bytes} texels
 * @param {Uint8ClampedArray} bytes
 * @param {Uint32Array | null} harmonics
 */
function storeColors({ colors, alphas }, texels, bytes, harmonics) {
  for (let channel = 0; channel < 3; channel++) {
    const wholes = colors[channel].map((value) =>
      harmonics ? Math.max(-3, Math.min(4, Math.floor(value))) : 0,
    );
    for (let i = 0; 4 * i < texels.length; i++) {
      const code = texels[4 * i + channel];
      bytes[32 * i + 24 + channel] = 255 * (colors[channel][code] - wholes[code]);
      if (harmonics) harmonics[12 * i + 4 * channel] |= wholes[code] + 3;
    }
  }
  for (let i = 0; 4 * i < texels.length; i++) bytes[32 * i + 27] = 255 * alphas[texels[4 * i + 3]];
}

/**
 * @param {MessageEvent<{
 *   tables: Tables, centroids?: { width: number, texels: Bytes }, parts: Part[],
 *   shift: Vector, shaded: boolean,
 * }>} event
 */
self.onmessage = ({ data: { tables, centroids, parts, shift, shaded } }) => {
  const copyEntry = centroids && paletteOf(centroids, tables.harmonics);
  const expanded = parts.map((part) => {
    const { labels } = part;
    const count = part.low.length / 4;
    const records = new Uint32Array(8 * count);
    const harmonics = shaded ? new Uint32Array(12 * count) : null;
    for (let i = 0; harmonics && copyEntry && i < count; i++) {
      const top = tables.version === 3 ? labels[4 * i + 2] : 0;
      copyEntry(labels[4 * i] | (labels[4 * i + 1] << 8) | (top << 16), harmonics, 12 * i);
    }
    const bytes = new Uint8ClampedArray(records.buffer);
    storeGeometry(tables, shift, part, new Float32Array(records.buffer));
    storeRotations(tables.version, part.quats, bytes);
    storeColors(tables, part.colors, bytes, harmonics);
    if (!harmonics) storeBrightColors(tables, part.colors, bytes);
    return { records, harmonics };
  });
  const arrays = expanded.flatMap(({ records, harmonics }) => [records, harmonics ?? []].flat());
  postMessage(expanded, { transfer: arrays.map(({ buffer }) => buffer) });
};
