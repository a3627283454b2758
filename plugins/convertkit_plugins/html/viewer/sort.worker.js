// Takes [centres, camera pose], and answers with the splats beyond the near plane, farthest first.
// Empty centres mean the last ones again.

let centers, depths, keys, scratch;

/** One stable pass of a radix sort, in descending order of 16 bits of the keys. */
function radixPass(from, to, shift) {
  const starts = new Uint32Array(65536);
  for (let i = 0; i < from.length; i++) starts[(keys[from[i]] >>> shift) & 65535]++;
  for (let digit = 0, end = from.length; digit < 65536; digit++) {
    starts[digit] = end -= starts[digit];
  }
  for (let i = 0; i < from.length; i++) to[starts[(keys[from[i]] >>> shift) & 65535]++] = from[i];
}

self.onmessage = ({ data: [moved, { forward, eye, near }] }) => {
  if (moved.length) centers = moved;
  const count = centers.length / 3;
  // Positive floats sort as their bits do, so the order is exact however far an outlier lies.
  depths ??= new Float32Array(count);
  keys ??= new Uint32Array(depths.buffer);
  scratch ??= new Uint32Array(count);
  const [x, y, z] = forward;
  const start = x * eye[0] + y * eye[1] + z * eye[2];
  const all = new Uint32Array(count);
  let visible = 0;
  // Backwards, so that of two splats at one depth the first is in front.
  for (let i = count; i--; ) {
    depths[i] = x * centers[3 * i] + y * centers[3 * i + 1] + z * centers[3 * i + 2] - start;
    if (depths[i] > near) all[visible++] = i;
  }
  const order = all.subarray(0, visible);
  radixPass(order, scratch, 0);
  radixPass(scratch.subarray(0, visible), order, 16);
  postMessage(order, [all.buffer]);
};
