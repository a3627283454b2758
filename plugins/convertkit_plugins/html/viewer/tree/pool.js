// A fixed array of splats, handed out in pages, so that tiles come and go without moving others.

/** Small, since each tile wastes half a page on average. */
const PAGE_SPLATS = 64;

/** The pages that `count` splats take. @param {number} count */
export const pagesFor = (count) => Math.ceil(count / PAGE_SPLATS);

/** The most whole pages within `count` splats. @param {number} count */
export const pagesWithin = (count) => Math.floor(count / PAGE_SPLATS);

export class Pool {
  /** @type {Splats} */
  splats;
  /** The pages that are not in use; the last is handed out first. @type {number[]} */
  #free;
  /** @type {Set<number>} */
  #changed = new Set();
  #floats;

  /** @param {number} pages @param {boolean} shaded */
  constructor(pages, shaded) {
    const count = pages * PAGE_SPLATS;
    this.#floats = new Float32Array(8 * count).fill(NaN);
    this.splats = {
      records: new Uint32Array(this.#floats.buffer),
      harmonics: shaded ? new Uint32Array(12 * count) : null,
    };
    this.#free = Array.from({ length: pages }, (_, i) => pages - 1 - i);
  }

  get freePages() {
    return this.#free.length;
  }

  /** Copy splats into free pages, of which there must be enough, and return those. @param {Splats} splats */
  add({ records, harmonics }) {
    const count = pagesFor(records.length / 8);
    const pages = this.#free.splice(this.#free.length - count).reverse();
    pages.forEach((page, i) => {
      const [from, to, end] = [i * PAGE_SPLATS, page * PAGE_SPLATS, (i + 1) * PAGE_SPLATS];
      this.splats.records.set(records.subarray(8 * from, 8 * end), 8 * to);
      if (harmonics) this.splats.harmonics?.set(harmonics.subarray(12 * from, 12 * end), 12 * to);
      this.#changed.add(page);
    });
    return pages;
  }

  /** Make the arrays longer, and put splats that will stay at their end. @param {Splats} more */
  append(more) {
    const { splats } = this;
    /** @param {Uint32Array} first @param {Uint32Array} second */
    const joined = (first, second) => {
      const both = new Uint32Array(first.length + second.length);
      both.set(first);
      both.set(second, first.length);
      return both;
    };
    splats.records = joined(splats.records, more.records);
    splats.harmonics &&= joined(
      splats.harmonics,
      more.harmonics ?? new Uint32Array(1.5 * more.records.length),
    );
    this.#floats = new Float32Array(splats.records.buffer);
  }

  /** @param {number[]} pages */
  remove(pages) {
    for (const page of [...pages].reverse()) {
      this.#floats.fill(NaN, 8 * page * PAGE_SPLATS, 8 * (page + 1) * PAGE_SPLATS);
      this.#free.push(page);
      this.#changed.add(page);
    }
  }

  /** The slots that have changed since the last call, with neighbouring pages joined. */
  takeChanges() {
    /** @type {Slots[]} */
    const changes = [];
    for (const page of Uint32Array.from(this.#changed).sort()) {
      const last = changes.at(-1);
      if (last?.[1] === page * PAGE_SPLATS) last[1] += PAGE_SPLATS;
      else changes.push([page * PAGE_SPLATS, (page + 1) * PAGE_SPLATS]);
    }
    this.#changed.clear();
    return changes;
  }
}
