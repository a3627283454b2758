// Streams a lod-meta.json in the PlayCanvas engine, which is left to choose what to load.
import * as pc from "./playcanvas.min.mjs";

export function show({ url, eye, target, up, fov, first }) {
  const app = new pc.Application(document.querySelector("canvas"), {
    graphicsDeviceOptions: { antialias: false, preserveDrawingBuffer: true },
  });
  // By default the engine skips splats that are small on screen, and our renderer does not.
  app.scene.gsplat.minPixelSize = 0;

  const camera = new pc.Entity();
  camera.addComponent("camera", { fov, clearColor: pc.Color.BLACK });
  app.root.addChild(camera);
  camera.setPosition(...eye);
  camera.lookAt(new pc.Vec3(target), new pc.Vec3(up));

  const asset = new pc.Asset("scene", "gsplat", { url });
  app.assets.add(asset);
  app.assets.load(asset);
  const scene = new pc.Entity();
  scene.addComponent("gsplat", { asset });
  app.root.addChild(scene);

  let settledFrames = 0;
  app.systems.gsplat.on("frame:ready", (_camera, _layer, sorted, filesLoading) => {
    settledFrames = sorted && filesLoading === 0 ? settledFrames + 1 : 0;
  });
  // A frame is slow in software, so none is drawn while the test takes its picture.
  const state = { splats: 0, drawing: true };
  let goal = first;
  app.on("frameend", () => {
    if (!state.drawing) return;
    state.splats = app.stats.frame.gsplats;
    state.drawing = app.autoRender = state.splats < goal.splats || settledFrames < goal.settled;
  });
  state.drawUntil = (next) => {
    goal = next;
    state.drawing = app.autoRender = true;
  };
  app.start();
  return state;
}
