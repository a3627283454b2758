// Runs Niantic's SPZ library on the jobs in a JSON file: node spz.mjs JOBS.json
//
// {"save": FILE, "cloud": CLOUD, "version": 3, "from": "RDF", "sh1Bits": 5, "shRestBits": 4}
// packs a cloud; "frame" and "customAttribute" add those extensions.
// {"load": FILE, "to": "RDF", "cloud": OUT.json} unpacks one.
// A cloud has the library's fields, with each float32 array in base64.
import { readFileSync, writeFileSync } from "node:fs";
import createSpzModule from "@adobe/spz";

const ARRAYS = ["positions", "scales", "rotations", "alphas", "colors", "sh"];
const spz = await createSpzModule({ print() {} });
const frame = (name) => spz.CoordinateSystem[name ?? "UNSPECIFIED"];

function extensions(job) {
  const list = [];
  if (job.frame) {
    const extension = new spz.SpzExtensionCoordinateSystemAdobe();
    extension.coordinateSystem = frame(job.frame);
    list.push(extension);
  }
  if (job.customAttribute) {
    const extension = new spz.SpzExtensionCustomAttributeNiantic();
    Object.assign(extension, { name: job.customAttribute, dim: 1, bits: 32 });
    extension.setValues(new Float32Array(job.cloud.numPoints));
    list.push(extension);
  }
  return list;
}

function save(job) {
  const cloud = { ...job.cloud, extensions: extensions(job) };
  for (const name of ARRAYS) {
    cloud[name] = new Float32Array(Uint8Array.from(Buffer.from(cloud[name], "base64")).buffer);
  }
  const { version, sh1Bits = 5, shRestBits = 4 } = job;
  const options = { version, from: frame(job.from), sh1Bits, shRestBits };
  writeFileSync(job.save, spz.saveSpzToBuffer(cloud, options));
}

function load(job) {
  const cloud = spz.loadSpzFromBuffer(readFileSync(job.load), { to: frame(job.to) });
  const result = { numPoints: cloud.numPoints, antialiased: cloud.antialiased };
  for (const name of ARRAYS) {
    result[name] = Buffer.from(Float32Array.from(cloud[name]).buffer).toString("base64");
  }
  writeFileSync(job.cloud, JSON.stringify(result));
}

for (const job of JSON.parse(readFileSync(process.argv[2], "utf8"))) {
  (job.save ? save : load)(job);
}
