// The WebGPU back end. It rejects where it cannot draw the scene, and WebGL2 then takes over.

import { settings } from "../page.js";
import { fail } from "../ui/status.js";
import code from "./splat.wgsl?raw";

const VIEW_BYTES = 96;

/** @param {HTMLCanvasElement} canvas @param {Splats} splats @returns {Promise<Backend>} */
export async function createWebGPU(canvas, { records, harmonics }) {
  const adapter = await navigator.gpu.requestAdapter();
  if (!adapter) throw new Error("no WebGPU adapter");
  const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
  const requiredLimits = { maxBufferSize, maxStorageBufferBindingSize };
  const device = await adapter.requestDevice({ requiredLimits });
  const { queue } = device;
  // Harmonics make colours above 1, which eight bits would clip at every layer.
  const format = harmonics ? "rgba16float" : navigator.gpu.getPreferredCanvasFormat();
  const module = device.createShaderModule({ code });
  /** @type {GPUBlendComponent} */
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
  const sizes = [VIEW_BYTES, records.byteLength, records.length / 2, harmonics?.byteLength ?? 16];
  const buffers = sizes.map((size, i) =>
    device.createBuffer({ size, usage: (i ? STORAGE : UNIFORM) | COPY_DST }),
  );
  const bindings = device.createBindGroup({
    layout: pipeline.getBindGroupLayout(0),
    entries: buffers.map((buffer, binding) => ({ binding, resource: { buffer } })),
  });
  const refusal = await device.popErrorScope();
  if (refusal) throw refusal;

  const context = /** @type {GPUCanvasContext} */ (canvas.getContext("webgpu"));
  const alphaMode = settings.background[3] < 1 ? "premultiplied" : "opaque";
  context.configure({ device, format, alphaMode });
  device.onuncapturederror = (event) => fail(event.error.message);

  return {
    name: "webgpu",
    longestSide: device.limits.maxTextureDimension2D,
    lost: device.lost,
    upload([first, end]) {
      queue.writeBuffer(buffers[1], 32 * first, records, 8 * first, 8 * (end - first));
      if (!harmonics) return;
      queue.writeBuffer(buffers[3], 48 * first, harmonics, 12 * first, 12 * (end - first));
    },
    setOrder: (order) => queue.writeBuffer(buffers[2], 0, order),
    draw(view, visible) {
      queue.writeBuffer(buffers[0], 0, view);
      const encoder = device.createCommandEncoder();
      /** @type {GPURenderPassColorAttachment} */
      const target = {
        view: context.getCurrentTexture().createView(),
        clearValue: settings.background,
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
