"""The renderer and the palette search on a GPU, as WGSL compute shaders that run through wgpu."""

from convertkit.plugin import Backend, hookimpl

GPU = Backend(
    name="gpu",
    summary="draws, refits and searches palettes on Vulkan, Metal or Direct3D 12",
    opener="convertkit_plugins.gpu.renderer:open_renderer",
    extra="gpu",
)


@hookimpl
def convertkit_renderers() -> list[Backend]:
    return [GPU]
