from convertkit.testing import CloudConformance, Tolerances
from tests.plugins.rad.specimens import FLOATS, file_of

# A colour is rounded to 1/255 and then to a half float. An axis may be up to 0.95° off, which a
# half turn doubles, and its angle 0.35°.
STEPS = Tolerances(
    scale=1 / 64 + 1e-6,
    rotation=2,
    opacity=1 / 1024 + 1e-6,
    color=0.5 / 255 + 2**-11,
    sh=0.5 / 127 + 1e-6,
)


class TestRad(CloudConformance):
    format = "rad"
    tolerances = STEPS
    example = file_of(FLOATS, "gz")
