// The entry point of a page that plays a .splat4d clip.

import { ChunkCache } from "./clip/chunks.js";
import { readHeader, staticStreams } from "./clip/container.js";
import { FrameDecoder } from "./clip/decoder.js";
import { FrameFeed } from "./clip/feed.js";
import { inflate } from "./clip/inflate.js";
import { Player } from "./clip/player.js";
import { blobReader, urlReader } from "./clip/reader.js";
import { embedded, fail, settings } from "./page.js";
import { createStage } from "./stage.js";

async function start() {
  const url = settings.urls.splat4d;
  const read = url ? await urlReader(url) : blobReader(embedded("splat4d"));
  const header = await readHeader(read);
  const [show, bases] = await Promise.all([
    createStage(header.n, new Uint32Array(4)),
    read(header.static_section).then((section) => inflate(staticStreams(section, header.n))),
  ]);
  const decoder = new FrameDecoder(header, bases);
  show(decoder.records, 0);
  const chunks = new ChunkCache(header.gops, read, settings.cacheBytes);
  new Player(header, new FrameFeed(chunks, decoder, show)).start();
}

start().catch(fail);
