// The entry point of a page that streams a tree of tiles, in the streamed SOG format.

import { Remote } from "./data/remote.js";
import { retrying } from "./data/retry.js";
import { settings } from "./page.js";
import { loadSog } from "./sog/file.js";
import { Stage } from "./stage.js";
import { readIndex } from "./tree/index.js";
import { Library } from "./tree/library.js";
import { Pool, pagesFor, pagesWithin } from "./tree/pool.js";
import { Streamer } from "./tree/streamer.js";
import { fail, showProgress } from "./ui/status.js";

/** @import { Loader } from "./tree/library.js" */

const [PHONE_BUDGET, DESKTOP_BUDGET] = [1_000_000, 3_000_000];
/** Files that are no longer wanted are kept up to this many budgets of splats, at 24 bytes each. */
const CACHED_BUDGETS = 2;

/**
 * The tiles wait for the environment, since it takes from their budget, but only until its first
 * setback. Its splats are `early` if they came before that, and otherwise `late`, if ever.
 * @param {Loader} load
 * @param {string | null} name
 * @returns {Promise<{ early?: Splats | null, late?: Promise<Splats | null> }>}
 */
function loadSky(load, name) {
  return new Promise((resolve) => {
    if (!name) return resolve({});
    const controller = new AbortController();
    let isLate = false;
    /** @type {Promise<Splats | null>} */
    const late = load(name, {
      signal: controller.signal,
      onShare: (share) => isLate || showProgress(share),
      onSetback() {
        isLate = true;
        resolve({ late });
      },
    })
      .then(async (file) => (await file.expand([{ offset: 0, count: file.count }]))[0])
      .catch((error) => {
        controller.abort();
        fail(error);
        return null;
      });
    late.then((early) => resolve({ early }));
  });
}

async function start() {
  const remote = new Remote(settings.urls["lod-meta.json"]);
  const index = (await remote.download(remote.url, null)).bytes;
  /** @type {Loader} */
  const load = (name, options) =>
    // A file of a newer tree must not be shown, or called damaged, as a part of this one.
    loadSog(remote.readFile, name, options).finally(() =>
      retrying(() => remote.confirm(options.signal), options),
    );
  const { tiles, environment } = readIndex(index);
  const isPhone = matchMedia("(pointer: coarse)").matches;
  const budget = settings.budget ?? (isPhone ? PHONE_BUDGET : DESKTOP_BUDGET);

  const { early: sky, late } = await loadSky(load, environment);
  const skyPages = sky ? pagesFor(sky.records.length / 8) : 0;
  const largest = tiles.map(({ levels }) =>
    Math.max(...levels.map(({ count }) => pagesFor(count))),
  );
  const useful = largest.reduce((sum, pages) => sum + pages, 0);
  // However large the environment is, it leaves the tiles half of the budget.
  const allowed = Math.max(pagesWithin(budget) - skyPages, pagesWithin(budget / 2));
  const pool = new Pool(skyPages + Math.min(useful, allowed) || 1, settings.shaded);
  if (sky) pool.add(sky);

  const stage = await Stage.create(pool.splats);
  new Streamer({ tiles, library: new Library(load, CACHED_BUDGETS * budget), pool, stage }).start();

  const lateSky = await late;
  if (!lateSky) return;
  pool.append(lateSky);
  await stage.restart();
}

start().catch(fail);
