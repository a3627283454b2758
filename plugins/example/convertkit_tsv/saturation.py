import numpy as np

from convertkit import GaussianCloud
from convertkit.plugin import Context

LUMA = np.array([0.2126, 0.7152, 0.0722])  # Rec. 709


def parse(text: str) -> float:
    factor = float(text)
    if not 0 <= factor <= 100:
        raise ValueError("the factor must be from 0 to 100")
    return factor


def apply(cloud: GaussianCloud, factor: float, context: Context) -> GaussianCloud:
    # Colour is linear in the harmonics, and grey stays grey, so one matrix serves every band.
    mixing = (factor * np.eye(3) + (1 - factor) * LUMA).astype(np.float32)
    return cloud.replace(sh_dc=cloud.sh_dc @ mixing.T, sh_rest=mixing @ cloud.sh_rest)
