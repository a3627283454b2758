"""What a format of moving scenes must do, beyond holding one frame."""

import numpy as np

from convertkit.model import CloudSequence
from convertkit.testing.clouds import CloudConformance
from convertkit.testing.matching import assert_same_splats, match_splats


class SequenceConformance(CloudConformance):
    """Subclass this as `TestSomething`, and set `format` and `tolerances`."""

    def sample(self, frames: int = 5) -> CloudSequence:
        """Half of the splats drift and turn; the rest stand still."""
        still = self.cloud()
        rng = np.random.default_rng(1)
        moving = (np.arange(len(still)) % 2)[:, None]
        drift, turn = (moving * rng.uniform(-0.02, 0.02, (len(still), width)) for width in (3, 4))
        clouds = [
            still.replace(
                positions=still.positions + time * drift, rotations=still.rotations + time * turn
            )
            for time in range(frames)
        ]
        return CloudSequence.of(clouds, fps=24)

    def test_frames_come_back_in_any_order(self) -> None:
        clip = self.sample(35)
        back = self.read(self.write(clip)[0])
        assert (len(back), back.fps) == (35, 24)
        for index in (34, 0, 17, 30, 29, 1, 17):
            assert_same_splats(back[index], clip[index], self.tolerances)

    def test_an_index_stays_one_splat(self) -> None:
        clip = self.sample()
        back = self.read(self.write(clip)[0])
        matches = [match_splats(*pair).tolist() for pair in zip(back, clip, strict=True)]
        assert matches == [matches[0]] * len(clip)

    def test_frames_of_unlike_size(self) -> None:
        clip = CloudSequence.of([self.cloud(count) for count in (40, 25, 60)])
        back = self.read(self.write(clip)[0])
        for found, frame in zip(back, clip, strict=True):
            assert_same_splats(found[found.alphas > 0.002], frame, self.tolerances)
