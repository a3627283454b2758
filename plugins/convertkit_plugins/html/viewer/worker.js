// Calls into a worker as if it were an async function.

/** `source` must answer each message with one of its own, or throw. */
export function workerFunction(source) {
  // A page opened from file:// can start a worker only from a Blob.
  const worker = new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
  const calls = [];
  worker.onmessage = (event) => calls.shift().resolve(event.data);
  worker.onerror = (event) => calls.shift().reject(event);
  return (message, transfer) =>
    new Promise((resolve, reject) => {
      calls.push({ resolve, reject });
      worker.postMessage(message, transfer);
    });
}
