// Runs splat-transform's own command many times in one process, since loading it takes longer than
// most conversions do. Each line of stdin is a JSON list of arguments. Each gets one line of stdout
// in answer: the exit status, and what the command printed.

import { syncBuiltinESMExports } from "node:module";
import process from "node:process";
import { createInterface } from "node:readline";

const answer = process.stdout.write.bind(process.stdout);
const leave = process.exit.bind(process);
let status, printed;

process.stdout.write = process.stderr.write = (text) => {
  if (status === undefined) printed += text;
  return true;
};
// The command catches this exception too and then exits again, so only its first status counts.
process.exit = (code) => {
  status ??= code;
  throw new Error("exited");
};
syncBuiltinESMExports();
const { main } = await import("./node_modules/@playcanvas/splat-transform/dist/cli.mjs");

for await (const line of createInterface({ input: process.stdin })) {
  [status, printed] = [undefined, ""];
  process.argv.splice(2, Infinity, ...JSON.parse(line));
  await main().catch((error) => {
    if (status === undefined) printed += error.stack;
  });
  process.removeAllListeners("uncaughtException").removeAllListeners("unhandledRejection");
  answer(`${JSON.stringify([status ?? 1, printed])}\n`);
}
leave(0);
