// Prints the Khronos validator's messages on each file, as a JSON line: node validate.mjs FILE...
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import validator from "gltf-validator";

const bytes = (path) => new Uint8Array(readFileSync(path));
for (const path of process.argv.slice(2)) {
  const report = await validator.validateBytes(bytes(path), {
    externalResourceFunction: async (uri) => bytes(join(dirname(path), decodeURIComponent(uri))),
  });
  console.log(JSON.stringify(report.issues.messages));
}
