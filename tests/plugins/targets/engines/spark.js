import { SparkRenderer, SplatMesh } from "modules/@sparkjsdev/spark/dist/spark.module.min.js";
import * as THREE from "three";

export function start(canvas, { eye, target, fov }) {
  const renderer = new THREE.WebGLRenderer({ canvas, preserveDrawingBuffer: true });
  const camera = new THREE.PerspectiveCamera(fov, canvas.width / canvas.height);
  camera.position.set(...eye);
  camera.up.set(0, -1, 0);
  camera.lookAt(...target);
  camera.updateMatrixWorld();
  // The original rasteriser's dilation and order, in place of Spark's own.
  const classic = { preBlurAmount: 0.3, blurAmount: 0, sortRadial: false };
  const paging = { maxPagedSplats: 16 * 65536, lodRaycast: 0 };
  const spark = new SparkRenderer({ renderer, autoUpdate: false, ...paging, ...classic });
  spark.renderSize.set(canvas.width, canvas.height);
  const meshes = new Map();

  // Spark chooses nodes in a worker and then fetches their chunks, so it takes several updates.
  async function settle(scene, mesh) {
    for (let quiet = 0; quiet < 2; ) {
      await spark.update({ scene, camera });
      await spark.ensureLodWorker().exclusive(async () => {});
      quiet = mesh.paged.numSplats && !spark.pager.isPending() ? quiet + 1 : 0;
      if (!quiet) await new Promise((resume) => setTimeout(resume, 100));
    }
  }

  // Gives the number of splats drawn. `view` may move the camera, with `eye`, `target` and `up`.
  return async (url, view) => {
    if (view) {
      camera.position.set(...view.eye);
      camera.up.set(...(view.up ?? [0, -1, 0]));
      camera.lookAt(...view.target);
      camera.updateMatrixWorld();
    }
    const paged = url.endsWith(".rad");
    if (!meshes.has(url)) meshes.set(url, new SplatMesh({ url, paged }));
    const mesh = meshes.get(url);
    await mesh.initialized;
    const scene = new THREE.Scene().add(spark, mesh);
    scene.updateMatrixWorld();
    if (paged) await settle(scene, mesh);
    await spark.update({ scene, camera });
    renderer.render(scene, camera);
    return (mesh.paged ?? mesh).numSplats;
  };
}
