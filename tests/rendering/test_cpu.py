from convertkit.rendering import CPU
from convertkit.testing import RendererConformance


class TestCpu(RendererConformance):
    def renderer(self):
        return CPU
