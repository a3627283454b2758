// One SOG, held as the texels of its images, from which runs of splats are expanded on demand.

import { settings } from "../page.js";
import { workerFunction } from "../worker.js";
import expandSource from "./expand.worker.js?raw";
import { decodeImage } from "./images.js";
import { interpret } from "./meta.js";

/** @typedef {{ offset: number, count: number }} Run */
/** `onShare` is told what share has arrived. @typedef {ReadOptions & { onShare?(share: number): void }} LoadOptions */

const expandInWorker = workerFunction(expandSource);

/** @param {string} name @param {Bytes} bytes */
function readMeta(name, bytes) {
  try {
    return interpret(JSON.parse(new TextDecoder().decode(bytes)));
  } catch (cause) {
    throw new Error(`The file ${name} is damaged or of a newer kind.`, { cause });
  }
}

/**
 * @param {FolderReader} read
 * @param {string} name the path of the meta.json
 * @param {LoadOptions} options
 */
export async function loadSog(read, name, { onShare, ...options } = {}) {
  const { count, images, tables } = readMeta(name, await read(name, options));
  const folder = name.slice(0, name.lastIndexOf("/") + 1);
  const roles = Object.keys(images).filter(
    (role) => settings.shaded || (role !== "centroids" && role !== "labels"),
  );
  const shares = roles.map(() => 0);
  const loading = roles.map(async (role, i) => {
    const path = folder + images[role];
    const file = await read(path, {
      ...options,
      onProgress(prefix, expected) {
        shares[i] = expected ? Math.min(1, prefix.length / expected) : 0;
        onShare?.(shares.reduce((sum, share) => sum + share) / shares.length);
      },
    });
    const image = await decodeImage(path, file);
    if (role !== "centroids" && !(image.texels.length >= 4 * count)) {
      throw new Error(`The file ${path} is too small for its splats.`);
    }
    return /** @type {const} */ ([role, image]);
  });
  const { centroids, ...perSplat } = Object.fromEntries(await Promise.all(loading));

  return {
    count,
    /** The splats of each run. @param {Run[]} runs @returns {Promise<Splats[]>} */
    async expand(runs) {
      if (runs.some((run) => run.offset + run.count > count)) {
        throw new Error(`The file ${name} has too few splats.`);
      }
      const parts = runs.map(({ offset, count }) =>
        Object.fromEntries(
          Object.entries(perSplat).map(([role, { texels }]) => [
            role,
            texels.slice(4 * offset, 4 * (offset + count)),
          ]),
        ),
      );
      const { shift, shaded } = settings;
      const buffers = parts.flatMap((part) => Object.values(part).map(({ buffer }) => buffer));
      return expandInWorker({ tables, centroids, parts, shift, shaded }, buffers);
    },
  };
}

/** @typedef {Awaited<ReturnType<typeof loadSog>>} SogFile */
