// Downloads the files of a tree in the order in which they are wanted, and keeps a bounded number.

/** @import { LoadOptions, SogFile } from "../sog/file.js" */
/** @typedef {(name: string, options: LoadOptions) => Promise<SogFile>} Loader */
/**
 * A download with a `setback` goes on trying by itself, and other levels stand in for it.
 * @typedef {{ controller: AbortController, share: number, setback?: { isRefusal: boolean } }} Download
 */

/** Two, so that one downloads while the other is being decoded. */
const AT_ONCE = 2;
/** With this many downloads failing, the server is down, and no more are begun. */
const MOST_FAILING = 6;

export class Library {
  /** The files at hand, least recently wanted first. @type {Map<string, SogFile>} */
  held = new Map();
  /** Files that could not be read. They are not asked for again. @type {Set<string>} */
  broken = new Set();
  /** @type {Map<string, Download>} */
  downloads = new Map();
  /** A file has arrived, or cannot be had for now. */
  onChange = () => {};
  onProgress = () => {};
  /** @type {(error: unknown) => void} */
  onError = () => {};
  #load;
  #capacity;

  /** @param {Loader} load @param {number} capacity splats to keep in files that are not wanted */
  constructor(load, capacity) {
    this.#load = load;
    this.#capacity = capacity;
  }

  /** The downloads that may still end without the user's help. */
  get pending() {
    return [...this.downloads.values()].filter(({ setback }) => !setback?.isRefusal);
  }

  /** Whether a file is at hand or can be expected. @param {string} name */
  isAvailable(name) {
    return !this.broken.has(name) && !this.downloads.get(name)?.setback;
  }

  /** @param {string} name @param {unknown} error */
  giveUp(name, error) {
    this.held.delete(name);
    this.broken.add(name);
    this.onError(error);
  }

  /** Say which files are wanted now, the most urgent first. @param {string[]} names */
  want(names) {
    const wanted = new Set(names);
    for (const [name, { controller, setback }] of this.downloads) {
      if (wanted.has(name) || setback) continue;
      controller.abort();
      this.downloads.delete(name);
    }
    for (const name of wanted) {
      const file = this.held.get(name);
      if (file && this.held.delete(name)) this.held.set(name, file);
      const isMissing = !file && !this.downloads.has(name) && !this.broken.has(name);
      if (isMissing && this.#hasRoom()) this.#download(name);
    }
    let kept = 0;
    for (const [name, { count }] of [...this.held].reverse()) {
      kept += count;
      if (kept > this.#capacity && !wanted.has(name)) this.held.delete(name);
    }
  }

  #hasRoom() {
    const { pending } = this;
    const failing = pending.filter(({ setback }) => setback).length;
    return failing < MOST_FAILING && pending.length - failing < AT_ONCE;
  }

  /** @param {string} name */
  async #download(name) {
    /** @type {Download} */
    const download = { controller: new AbortController(), share: 0 };
    const { signal } = download.controller;
    this.downloads.set(name, download);
    try {
      const file = await this.#load(name, {
        signal,
        onShare: (share) => {
          download.share = share;
          this.onProgress();
        },
        onSetback: (setback) => {
          download.setback = setback;
          this.onChange();
        },
      });
      if (signal.aborted) return;
      this.held.set(name, file);
    } catch (error) {
      if (signal.aborted) return;
      download.controller.abort();
      this.giveUp(name, error);
    }
    this.downloads.delete(name);
    this.onChange();
  }
}
