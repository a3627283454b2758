// Expands streams off the main thread.

import { workerFunction } from "../worker.js";
import inflateSource from "./inflate.worker.js" with { type: "text" };

const inflateInWorker = workerFunction(inflateSource);

/** The same streams, each with its byte `planes` in place of its payload. */
export function inflate(streams) {
  return inflateInWorker(streams).catch(() => {
    throw new Error("The clip cannot be played: its compressed data is damaged.");
  });
}
