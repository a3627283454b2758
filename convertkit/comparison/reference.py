"""A scene's pictures from the standard views, against which other scenes are measured."""

from statistics import fmean

from convertkit.comparison.metrics import Picture, decibels, squared_error
from convertkit.comparison.views import inside_views, outside_views
from convertkit.model import GaussianCloud
from convertkit.render.framing import Framing
from convertkit.render.options import UP
from convertkit.render.rasterizer import render
from convertkit.render.view import View


class Reference:
    """Renders `cloud` once; the views are chosen from it alone."""

    def __init__(self, cloud: GaussianCloud, up: str = UP.default) -> None:
        framing = Framing.of(cloud, up)
        self.views: list[View] = outside_views(framing) + inside_views(cloud, framing)
        self.pictures = self.pictures_of(cloud)

    def pictures_of(self, cloud: GaussianCloud) -> list[Picture]:
        return [render(cloud, view) for view in self.views]

    def psnr(self, cloud: GaussianCloud) -> float:
        """Decibels over all the views: the figure that `compare` gives."""
        return decibels(fmean(map(squared_error, self.pictures, self.pictures_of(cloud))))
