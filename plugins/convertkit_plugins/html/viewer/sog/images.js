// Decodes an image to its exact bytes.
//
// A 2D canvas multiplies colour by alpha, which ruins the data in a SOG's images, and in WebKit so
// does createImageBitmap. An image element that goes through WebGL keeps its bytes.

import { retrying, Setback } from "../data/retry.js";

/** @type {WebGL2RenderingContext | null} */
let shared = null;

function context() {
  if (shared && !shared.isContextLost()) return shared;
  const gl = document.createElement("canvas").getContext("webgl2");
  if (!gl && !shared)
    throw new Error("This page needs WebGL2, and this browser does not offer it.");
  if (!gl) return null;
  gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());
  gl.pixelStorei(gl.UNPACK_COLORSPACE_CONVERSION_WEBGL, gl.NONE);
  shared = gl;
  return gl;
}

/** The bytes of the image, or null if the GPU was lost. @param {HTMLImageElement} image */
function readBack(image) {
  const gl = context();
  if (!gl) return null;
  const { TEXTURE_2D, RGBA, UNSIGNED_BYTE } = gl;
  if (Math.max(image.width, image.height) > (gl.getParameter(gl.MAX_TEXTURE_SIZE) ?? Infinity)) {
    throw new Error("The scene is too large for this device.");
  }
  const [texture, texels] = [gl.createTexture(), new Uint8Array(4 * image.width * image.height)];
  gl.bindTexture(TEXTURE_2D, texture);
  gl.texImage2D(TEXTURE_2D, 0, RGBA, RGBA, UNSIGNED_BYTE, image);
  gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, TEXTURE_2D, texture, 0);
  gl.readPixels(0, 0, image.width, image.height, RGBA, UNSIGNED_BYTE, texels);
  gl.deleteTexture(texture);
  return gl.isContextLost() ? null : texels;
}

/** The width of an image, and its RGBA bytes row by row. @param {string} name @param {Bytes} file */
export async function decodeImage(name, file) {
  const image = new Image();
  await new Promise((resolve, reject) => {
    image.onload = resolve;
    image.onerror = () => reject(new Error(`The file ${name} is damaged.`));
    image.src = URL.createObjectURL(new Blob([file]));
  }).finally(() => URL.revokeObjectURL(image.src));
  return retrying(async () => {
    const texels = readBack(image);
    if (!texels) throw new Setback("The browser has taken the graphics card away from this page.");
    return { width: image.width, texels };
  });
}
