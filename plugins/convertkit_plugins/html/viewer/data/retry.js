// Tries a task again after each setback, and tells the user why it is waiting.

import { notify } from "../ui/status.js";

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 8000;
/** How often a refusal is tried again unasked. A file can be missing while it is being replaced. */
const RETRIES_OF_A_REFUSAL = 2;

/** Several downloads may be waiting at once, and the one button is for all of them. */
const requests = new EventTarget();
const retryAll = () => requests.dispatchEvent(new Event("retry"));

/** A failure that may pass. */
export class Setback extends Error {
  /** The server answered, and said no. */
  isRefusal = false;
  /** Part of the work was done, so the next pause is a short one. */
  madeProgress = false;
}

/**
 * Resolves after `ms` (never, if that is null), or when the user asks, or the device comes online.
 * @param {string} cause
 * @param {number | null} ms
 * @param {AbortSignal | undefined} signal
 * @returns {{ over: Promise<unknown>, dismiss(): void }}
 */
function pause(cause, ms, signal) {
  const listening = new AbortController();
  let dismiss = () => {};
  const over = new Promise((resolve) => {
    dismiss = notify({ text: cause, label: ms === null ? "Retry" : "Retry now", action: retryAll });
    requests.addEventListener("retry", resolve, { signal: listening.signal });
    if (ms !== null) setTimeout(resolve, ms);
    addEventListener("online", resolve, { signal: listening.signal });
    signal?.addEventListener("abort", resolve, { signal: listening.signal });
  });
  return { over: over.finally(() => listening.abort()), dismiss };
}

/**
 * Run `task` until it throws no Setback. It may call `recovered` to take the message down early.
 * @template T
 * @param {(isRetry: boolean, recovered: () => void) => Promise<T>} task
 * @param {ReadOptions} options
 * @returns {Promise<T>}
 */
export async function retrying(task, { signal, onSetback } = {}) {
  let dismiss = () => {};
  try {
    for (let isRetry = false, failures = 0; ; isRetry = true, failures++) {
      signal?.throwIfAborted();
      try {
        return await task(isRetry, dismiss);
      } catch (error) {
        if (!(error instanceof Setback) || signal?.aborted) throw error;
        if (error.madeProgress) failures = 0;
        const givenUp = error.isRefusal && failures >= RETRIES_OF_A_REFUSAL;
        const ms = givenUp ? null : Math.min(FIRST_PAUSE_MS * 2 ** failures, LONGEST_PAUSE_MS);
        dismiss();
        const waiting = pause(error.message, ms, signal);
        dismiss = waiting.dismiss;
        onSetback?.(error);
        await waiting.over;
      }
    }
  } finally {
    dismiss();
  }
}
