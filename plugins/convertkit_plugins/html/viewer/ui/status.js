// What the page tells the user: how far loading has come, and what went wrong.

import { element } from "../page.js";

/** A notice may have a button, with a label and an action. @typedef {{ text: string, label?: string, action?(): void }} Notice */

/** The notices that still hold, oldest first. The newest is shown. @type {Notice[]} */
let notices = [];
/** The texts that the user has closed. Another failed attempt does not bring them back. */
const closed = new Set();

function display() {
  const notice = notices.filter(({ text }) => !closed.has(text)).at(-1);
  element("message").hidden = !notice;
  if (!notice) return;
  element("cause").textContent = notice.text;
  const { label = "", action = null } = notice;
  Object.assign(element("remedy"), { textContent: label, onclick: action, hidden: !action });
}

export function closeNotices() {
  for (const { text } of notices) closed.add(text);
  display();
}

/** Show a message until the returned function is called. @param {Notice} notice */
export function notify(notice) {
  notices.push(notice);
  element("close").onclick = closeNotices;
  display();
  return () => {
    notices = notices.filter((each) => each !== notice);
    display();
    // A trouble that has passed is told again if it returns.
    queueMicrotask(() => notices.length || closed.clear());
  };
}

/** Show an error that trying again would not mend. @param {unknown} error */
export function fail(error) {
  hideProgress();
  const text = error instanceof Error ? error.message : String(error);
  return notify({ text, label: "Reload", action: () => location.reload() });
}

/** @param {number} share from 0 to 1, or NaN if it is not known @param {string} label */
export function showProgress(share, label = "Loading…") {
  const [bar, known] = [element("bar"), Number.isFinite(share)];
  if (known) bar.setAttribute("value", String(share));
  else bar.removeAttribute("value");
  element("doing").textContent = known
    ? `${label} ${Math.floor(100 * Math.min(share, 1))}%`
    : label;
  element("progress").hidden = false;
}

export function hideProgress() {
  element("progress").hidden = true;
}
