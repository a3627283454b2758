// The WebGPU back end. It rejects, leaving the canvas to WebGL2, where it cannot draw the scene.

import { fail, say, settings } from "../page.js";
import code from "./splat.wgsl" with { type: "text" };

export async function createWebGPU(canvas, count, harmonics) {
  const adapter = await navigator.gpu.requestAdapter();
  const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
  const requiredLimits = { maxBufferSize, maxStorageBufferBindingSize };
  const device = await adapter.requestDevice({ requiredLimits });
  const { queue } = device;
  // Harmonics make colours above 1, which eight bits would clip at every layer.
  const format = settings.harmonicBytes ? "rgba16float" : navigator.gpu.getPreferredCanvasFormat();
  const module = device.createShaderModule({ code });
  const over = { operation: "add", srcFactor: "one", dstFactor: "one-minus-src-alpha" };
  const pipeline = await device.createRenderPipelineAsync({
    layout: "auto",
    vertex: { module },
    fragment: { module, targets: [{ format, blend: { color: over, alpha: over } }] },
    primitive: { topology: "triangle-strip" },
  });

  device.pushErrorScope("validation");
  const { UNIFORM, STORAGE, COPY_DST } = GPUBufferUsage;
  // In the order of their bindings: view, splats, order, harmonics.
  const buffers = [96, 32 * count, 4 * count, harmonics.byteLength].map((size, i) =>
    device.createBuffer({ size, usage: (i ? STORAGE : UNIFORM) | COPY_DST }),
  );
  const bindings = device.createBindGroup({
    layout: pipeline.getBindGroupLayout(0),
    entries: buffers.map((buffer, binding) => ({ binding, resource: { buffer } })),
  });
  const refusal = await device.popErrorScope();
  if (refusal) throw refusal;
  queue.writeBuffer(buffers[3], 0, harmonics);

  // A canvas cannot change its kind of context, so a spare one shows first that this will work.
  const [, context] = [canvas.cloneNode(), canvas].map((each) => {
    each.getContext("webgpu").configure({ device, format });
    return each.getContext("webgpu");
  });
  device.onuncapturederror = (event) => fail(event.error);
  device.lost.then(() => say("The GPU was lost; reload the page."));

  return {
    name: "webgpu",
    setSplats: (words, first) => queue.writeBuffer(buffers[1], 32 * first, words, 8 * first),
    setOrder: (order) => queue.writeBuffer(buffers[2], 0, order),
    draw(view, visible) {
      queue.writeBuffer(buffers[0], 0, view);
      const encoder = device.createCommandEncoder();
      const target = {
        view: context.getCurrentTexture().createView(),
        clearValue: [...settings.background, 1],
        loadOp: "clear",
        storeOp: "store",
      };
      const pass = encoder.beginRenderPass({ colorAttachments: [target] });
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, bindings);
      if (visible) pass.draw(4, visible);
      pass.end();
      queue.submit([encoder.finish()]);
    },
  };
}
