"""A scene's pictures from the standard views, against which other scenes are measured."""

from statistics import fmean

from convertkit.comparison.metrics import decibels, squared_error
from convertkit.comparison.views import standard_views
from convertkit.model import GaussianCloud
from convertkit.render.framing import Framing
from convertkit.render.options import UP
from convertkit.render.rasterizer import render


class Reference:
    """Renders `cloud` once; the views are chosen from it alone."""

    def __init__(self, cloud: GaussianCloud, up: str = UP.default) -> None:
        self._views = standard_views(cloud, Framing.of(cloud, up))
        self._pictures = [render(cloud, view) for view in self._views]

    def psnr(self, cloud: GaussianCloud) -> float:
        """Decibels over all the views: the figure that `compare` gives."""
        pictures = (render(cloud, view) for view in self._views)
        return decibels(fmean(map(squared_error, self._pictures, pictures)))
