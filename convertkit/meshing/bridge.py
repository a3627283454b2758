"""The bridge from splats to a surface."""

from convertkit.meshing.extraction import extract
from convertkit.meshing.mesh import Mesh, simplified, smoothed, without_fringe, without_islands
from convertkit.meshing.painting import Painter
from convertkit.meshing.pictures import hardened, take_pictures
from convertkit.meshing.plan import no_surface, plan_for
from convertkit.meshing.settling import Centres
from convertkit.model import GaussianCloud
from convertkit.model.cloud import without_invalid
from convertkit.model.surface import Surface
from convertkit.plugin import Context
from convertkit.plugin.surface_options import MESH_TRIANGLES, MESH_VOXEL
from convertkit.rendering import drawing_seconds
from convertkit.runtime import task

_USUAL_DRAWS, _USUAL_PIXELS = 250, 300_000
_SAME_DEPTH = 4
"""In voxels or in σ, whichever is more."""
_SETTLINGS = 2
"""One leaves inner corners rounded."""
_NOTABLE = 0.001


def cloud_to_surface(cloud: GaussianCloud, context: Context) -> Surface:
    report, most = context.report, context.options[MESH_TRIANGLES.name]
    if not len(cloud := without_invalid(cloud, report)):
        raise no_surface("it has no splats")
    renderer = context.renderer(drawing_seconds(len(cloud), _USUAL_PIXELS, draws=_USUAL_DRAWS))
    hard = renderer.load(hardened(cloud))
    plan = plan_for(cloud, hard, context.options[MESH_VOXEL.name], context.limits, report)
    pictures = take_pictures(renderer.load(cloud), hard, plan)
    del hard

    def checked(mesh: Mesh) -> Mesh:
        if not len(mesh.triangles):
            raise no_surface(f"its views agree on nothing solid, with voxels of {plan.voxel:.3g}")
        return mesh

    centres = Centres(cloud, plan)
    fused = checked(extract(pictures, centres, context.limits))
    mesh = checked(without_fringe(fused, centres.are_sparse_at(fused.vertices)))
    mesh = without_islands(mesh)
    doubtful = 1 - len(mesh.triangles) / len(fused.triangles)
    del fused
    for _ in range(_SETTLINGS):
        mesh = centres.settle(smoothed(mesh))
    with task("simplifying", 1):
        mesh = checked(simplified(mesh, most))

    message = "the splats became a surface, which is opaque and looks the same from every side"
    report.add("changed", "splats", message)
    report.add("info", "surface", f"the surface was made with voxels of {plan.voxel:.3g}")
    if pictures.background > _NOTABLE:
        message = f"the far background, which fills {pictures.background:.1%} of the views"
        report.add("dropped", "background", message)
    if doubtful > _NOTABLE:
        report.add("dropped", "islands", "small islands, and what seems to be sky or haze")
    report.details["surface"] = {"voxel": plan.voxel, "views": len(plan.views)}
    middle, tolerance = plan.middle - cloud.origin, _SAME_DEPTH * max(1, plan.sigma / plan.voxel)
    return Surface(
        vertices=(mesh.vertices * plan.voxel + middle).astype("f4"),
        triangles=mesh.triangles,
        paint=Painter(pictures, middle, plan.voxel, tolerance),
        grain=plan.voxel,
        space=cloud.space,
    )
