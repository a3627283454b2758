// Brings what is on the stage in line with the levels that the view calls for, as files arrive.

import { onCameraChange } from "../camera/camera.js";
import { canvas } from "../gpu/display.js";
import { fail, hideProgress, showProgress } from "../ui/status.js";
import { chooseLevels } from "./levels.js";
import { pagesFor } from "./pool.js";

/** @import { Stage } from "../stage.js" */
/** @import { Level, Tile } from "./index.js" */
/** @import { Library } from "./library.js" */
/** @import { Pool } from "./pool.js" */
/** @typedef {{ tile: Tile, level: Level }} Change */

/** While the camera moves, levels are chosen again at most this often. */
const RECONSIDER_MS = 250;
/** On the way to a fine level, one with this many times fewer splats is shown first. */
const PREVIEW_RATIO = 8;

/** @param {Level} level */
const cost = (level) => pagesFor(level.count);

export class Streamer {
  /** @type {Map<Tile, { level: Level, pages: number[] }>} */
  #shown = new Map();
  /** @type {Map<Tile, Level>} */
  #chosen = new Map();
  #working = false;
  #stale = false;
  #timer = 0;
  #parts;
  #budget;

  /** @param {{ tiles: Tile[], library: Library, pool: Pool, stage: Stage }} parts */
  constructor(parts) {
    this.#parts = parts;
    this.#budget = parts.pool.freePages;
  }

  start() {
    const { library, stage } = this.#parts;
    library.onChange = () => this.#update();
    library.onProgress = () => this.#report();
    library.onError = fail;
    onCameraChange(() => {
      stage.awaitingData = true;
      this.#timer ||= setTimeout(() => {
        this.#timer = 0;
        this.#update();
      }, RECONSIDER_MS);
    });
    this.#update();
  }

  async #update() {
    this.#stale = true;
    if (this.#working) return;
    this.#working = true;
    while (this.#stale) {
      this.#stale = false;
      await this.#step().catch(fail);
    }
    this.#working = false;
    this.#report();
  }

  /** Ask for the files that are needed, and put up the changes that one file at hand allows. */
  async #step() {
    const { tiles, library, pool, stage } = this.#parts;
    this.#chosen = chooseLevels(tiles, this.#budget, cost, (tile) => this.#levelsOf(tile));
    for (const tile of this.#shown.keys()) if (!this.#chosen.has(tile)) this.#takeDown(tile);
    const changes = this.#changes();
    library.want(changes.map(({ level }) => level.file));

    const batch = this.#batchOf(changes.filter(({ level }) => library.held.has(level.file)));
    const file = batch.length && library.held.get(batch[0].level.file);
    try {
      const expanded = file ? await file.expand(batch.map(({ level }) => level)) : [];
      batch.forEach(({ tile, level }, i) => {
        this.#takeDown(tile);
        this.#shown.set(tile, { level, pages: pool.add(expanded[i]) });
      });
    } catch (error) {
      library.giveUp(batch[0].level.file, error);
      this.#stale = true;
    }
    const changed = pool.takeChanges();
    if (!changed.length) return;
    await stage.show(changed);
    this.#stale = true;
  }

  /** The levels of a tile that can be had. @param {Tile} tile */
  #levelsOf(tile) {
    const shown = this.#shown.get(tile)?.level;
    return tile.levels.filter(
      (level) => level === shown || this.#parts.library.isAvailable(level.file),
    );
  }

  /** The next level of each tile that is not as chosen: holes first, then those that free pages. */
  #changes() {
    const changes = [...this.#chosen]
      .filter(([tile, level]) => this.#shown.get(tile)?.level !== level)
      .map(([tile, level]) => ({ tile, level: this.#nextLevel(tile, level) }));
    /** @param {Change} change */
    const rank = (change) =>
      this.#shown.has(change.tile) ? 1 + Number(this.#growth(change) > 0) : 0;
    return changes.sort((a, b) => rank(a) - rank(b));
  }

  /** The chosen level, or a small one to show while that downloads. @param {Tile} tile @param {Level} chosen */
  #nextLevel(tile, chosen) {
    const { held } = this.#parts.library;
    const now = this.#shown.get(tile)?.level.count ?? 0;
    if (held.has(chosen.file)) return chosen;
    const previews = this.#levelsOf(tile).filter(
      ({ count }) => count > now && count <= chosen.count,
    );
    if (!now) return previews[0] ?? chosen;
    return previews.filter(({ count }) => count * PREVIEW_RATIO <= chosen.count).at(-1) ?? chosen;
  }

  /** The pages that a change takes beyond those that it frees. @param {Change} change */
  #growth({ tile, level }) {
    return cost(level) - (this.#shown.get(tile)?.pages.length ?? 0);
  }

  /** The changes that fit into the pool now and come from the same file. @param {Change[]} ready */
  #batchOf(ready) {
    /** @type {Change[]} */
    const batch = [];
    let free = this.#parts.pool.freePages;
    for (const change of ready) {
      const isOtherFile = batch.length && batch[0].level.file !== change.level.file;
      if (isOtherFile || this.#growth(change) > free) continue;
      free -= this.#growth(change);
      batch.push(change);
    }
    return batch;
  }

  /** @param {Tile} tile */
  #takeDown(tile) {
    this.#parts.pool.remove(this.#shown.get(tile)?.pages ?? []);
    this.#shown.delete(tile);
  }

  #report() {
    const { library, stage } = this.#parts;
    let [wanted, arrived, drawn] = [0, 0, 0];
    for (const [tile, level] of this.#chosen) {
      const now = this.#shown.get(tile)?.level.count ?? 0;
      const coming = this.#nextLevel(tile, level);
      const share = library.downloads.get(coming.file)?.share ?? 0;
      wanted += level.count;
      arrived += Math.min(level.count, now + share * Math.max(0, coming.count - now));
      drawn += now;
    }
    canvas().dataset.splats = String(drawn);
    const { pending } = library;
    stage.awaitingData = this.#working || !!this.#timer || pending.length > 0;
    const share = pending.some(({ setback }) => !setback) ? arrived / wanted : NaN;
    if (pending.length) showProgress(share, drawn ? "Adding detail…" : "Loading…");
    else hideProgress();
  }
}
