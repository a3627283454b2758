// What the writer put into the page: its settings, its data and its line for messages.

export const element = (id) => document.getElementById(id);

export const settings = JSON.parse(element("settings").textContent);

/** Show a message over the scene; an empty one hides it. */
export function say(text) {
  element("message").textContent = text;
  element("message").hidden = !text;
}

export function fail(error) {
  say(error.message);
}

/** A successful response, or an error that says what to do. */
export async function request(url, options) {
  const failure = (why) => new Error(`Could not load ${url}: ${why}.`);
  const response = await fetch(url, options).catch(() => {
    throw failure(
      new URL(url, location).protocol === "file:"
        ? "this page must be opened through a web server"
        : "the server is out of reach, or forbids cross-origin requests",
    );
  });
  if (!response.ok) throw failure(`HTTP ${response.status}`);
  return response;
}

export function brokeOff() {
  throw new Error("Could not load the data: the connection broke off.");
}

/** The embedded data of this name, as a Blob. It comes in pieces, as a string's length is capped. */
export function embedded(name) {
  const pieces = [...document.getElementsByClassName(name)].map((piece) => {
    const text = atob(piece.textContent);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    piece.remove();
    return new Blob([bytes]);
  });
  return new Blob(pieces);
}
