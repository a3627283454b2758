from convertkit.testing import RendererConformance
from tests.plugins.gpu.scenes import any_gpu


class TestGpu(RendererConformance):
    def renderer(self):
        return any_gpu()
