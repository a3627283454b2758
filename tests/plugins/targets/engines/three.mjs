// Prints what three.js's own loaders make of the files that the arguments name.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [modules, ...paths] = process.argv.slice(2);
const addon = async (name) =>
  (await import(pathToFileURL(`${modules}/three/examples/jsm/loaders/${name}.js`)))[name];
const LOADERS = { ply: "GaussianSplatPLYLoader", spz: "SPZLoader", splat: "SPLATLoader" };
globalThis.self = globalThis;

async function geometryOf(path) {
  const { buffer } = new Uint8Array(readFileSync(path));
  const name = LOADERS[path.split(".").pop()];
  if (name) return new (await addon(name))().parse(buffer);
  const Extension = await addon("GLTFGaussianSplatLoaderExtension");
  const loader = new (await addon("GLTFLoader"))().register((parser) => new Extension(parser));
  const { scene } = await loader.parseAsync(buffer, "");
  return scene.getObjectByProperty("isGaussianSplat", true).splatGeometry;
}

const results = [];
for (const path of paths) {
  const attributes = Object.entries((await geometryOf(path)).attributes);
  results.push(Object.fromEntries(attributes.map(([name, { array }]) => [name, [...array]])));
}
console.log(JSON.stringify(results));
