// Looks into PlayCanvas's octree of solid voxels; see spec/voxels.md.

const SOLID = 0xff000000;

/**
 * Calls `visit` for every solid cube that overlaps the box from `low` to `high`.
 * @typedef {(low: Vector, high: Vector, visit: (corner: Vector, side: number) => void) => void} Solids
 */

/** @param {FolderReader} read @returns {Promise<Solids>} */
export async function loadVoxels(read) {
  const header = JSON.parse(new TextDecoder().decode(await read("scene.voxel.json")));
  const words = new Uint32Array((await read("scene.voxel.bin")).slice().buffer);
  const { gridBounds, voxelResolution: size, treeDepth, nodeCount } = header;

  return (low, high, visit) => {
    // In voxels from the root's corner.
    const [[x0, y0, z0], [x1, y1, z1]] = [low, high].map((point) =>
      point.map((value, axis) => (value - gridBounds.min[axis]) / size),
    );

    /** @type {(word: number, x: number, y: number, z: number, side: number) => void} */
    const descend = (word, x, y, z, side) => {
      if (x >= x1 || y >= y1 || z >= z1 || x + side <= x0 || y + side <= y0 || z + side <= z0)
        return;
      if (word === SOLID) {
        const corner = [x, y, z].map((cell, axis) => gridBounds.min[axis] + cell * size);
        visit(corner, side * size);
      } else if (word >>> 24) {
        const half = side / 2;
        for (let octant = 0, child = word & 0xffffff; octant < 8; octant++) {
          if (!((word >>> (24 + octant)) & 1)) continue;
          const [dx, dy, dz] = [octant & 1, (octant >> 1) & 1, octant >> 2];
          descend(words[child++], x + dx * half, y + dy * half, z + dz * half, half);
        }
      } else {
        for (let bit = 0; bit < 64; bit++) {
          if (!((words[nodeCount + 2 * word + (bit >> 5)] >>> (bit & 31)) & 1)) continue;
          descend(SOLID, x + (bit & 3), y + ((bit >> 2) & 3), z + (bit >> 4), 1);
        }
      }
    };
    descend(words[0], 0, 0, 0, 4 * 2 ** treeDepth);
  };
}
