import numpy as np

from convertkit import GaussianCloud
from convertkit.plugin import Context

LUMA = np.array([0.2126, 0.7152, 0.0722])  # Rec. 709
BROWN = np.array([1.15, 1.0, 0.75])


def parse(text: str) -> float:
    amount = float(text)
    if not 0 <= amount <= 1:
        raise ValueError("the amount must be from 0 to 1")
    return amount


def apply(cloud: GaussianCloud, amount: float, context: Context) -> GaussianCloud:
    # The colour from any side is `colors` plus a sum of harmonics, so one matrix serves both.
    mixing = ((1 - amount) * np.eye(3) + amount * np.outer(BROWN, LUMA)).astype(np.float32)
    return cloud.replace(colors=cloud.colors @ mixing.T, sh_rest=mixing @ cloud.sh_rest)
