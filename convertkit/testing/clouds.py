"""What a format of static scenes must do."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pytest

import convertkit
from convertkit.errors import UnsupportedError
from convertkit.model import GaussianCloud, Model
from convertkit.plugin import Capabilities
from convertkit.report import Report
from convertkit.testing.base import Conformance
from convertkit.testing.matching import Tolerances, assert_same_splats, match_splats
from convertkit.testing.samples import example_cloud, random_cloud, with_value


class CloudConformance(Conformance):
    """Subclass this as `TestSomething`, and set `format` and `tolerances`."""

    tolerances: ClassVar[Tolerances] = Tolerances()
    example: ClassVar[Path | bytes | None] = None
    """`example_cloud()` in this format, worked from its spec or written by another program.

    Without it, a reader and a writer that share a wrong axis or order go unnoticed.
    """

    @property
    def holds(self) -> Capabilities:
        record = self.record
        chosen = {
            option.name: self.options.get(record.option_key(option), option.default)
            for option in record.options
        }
        holds: Capabilities = record.capabilities(chosen)
        return holds

    def cloud(self, count: int = 300, **changes: Any) -> GaussianCloud:
        return random_cloud(count, self.holds.sh_degree, **changes)

    def sample(self) -> Model:
        return self.cloud(600)

    def round_trip(self, cloud: GaussianCloud) -> tuple[GaussianCloud, Report]:
        path, report = self.write(cloud)
        return convertkit.read(path, self.format, frame=0, **self._options), report

    @pytest.mark.parametrize("degree", range(5))
    def test_geometry_and_sh_come_back(self, degree: int) -> None:
        cloud = random_cloud(sh_degree=degree, seed=degree)
        back, report = self.round_trip(cloud)
        assert_same_splats(back, cloud.limited_to_sh_degree(self.holds.sh_degree), self.tolerances)
        assert [note.subject for note in report.losses] == ["sh"] * (degree > self.holds.sh_degree)

    def test_axes_and_orders_are_the_formats_own(self) -> None:
        expected = example_cloud().limited_to_sh_degree(self.holds.sh_degree)
        source = self.write(expected)[0] if self.example is None else self.example
        found = convertkit.read(source, self.format, frame=0, **self._options)
        # The example is wider than `random_cloud`, and its last coefficient is past some ranges.
        loose = self.tolerances + self.tolerances + Tolerances(rotation=1)
        clipped = [each.replace(sh_rest=each.sh_rest.clip(-0.9, 0.9)) for each in (found, expected)]
        assert_same_splats(clipped[0], clipped[1], loose)

    @pytest.mark.parametrize("count", [1, 2, 256, 257])
    def test_edge_sizes(self, count: int) -> None:
        cloud = self.cloud(count)
        assert_same_splats(self.round_trip(cloud)[0], cloud, self.tolerances)

    def test_all_splats_at_one_point(self) -> None:
        cloud = self.cloud(8, positions=np.full((8, 3), 1.25))
        assert_same_splats(self.round_trip(cloud)[0], cloud, self.tolerances)

    def test_no_splats(self) -> None:
        if self.holds.empty:
            assert len(self.round_trip(self.cloud(0))[0]) == 0
        else:
            with pytest.raises(UnsupportedError):
                self.write(self.cloud(0))

    def test_any_new_order_is_declared(self) -> None:
        _, report = self.write(self.sample(), verify=True)
        assert "position" in report.errors
        self.tolerances.assert_met(report.errors)

    @pytest.mark.parametrize(
        ("name", "value"),
        [("positions", 2500), ("sh_dc", -20), ("sh_rest", 6), ("log_scales", -14)],
    )
    def test_wild_values_are_kept_or_reported(self, name: str, value: float) -> None:
        cloud = with_value(self.cloud(), name, 7, value)
        back, report = self.round_trip(cloud)
        extreme = np.max if value > 0 else np.min
        if getattr(cloud, name).size and not report.losses:
            kept = extreme(getattr(back, name))
            assert kept == pytest.approx(value, rel=0.05), f"{name} lost {value} without a word"

    def test_invalid_splats_do_no_harm(self) -> None:
        cloud = with_value(self.cloud(), "positions", (3, 1), np.nan)
        cloud = with_value(cloud, "rotations", 5, 0)
        back, report = self.round_trip(cloud)
        if report.losses:
            assert sum(note.count or 0 for note in report.losses) >= 2
        else:
            assert np.count_nonzero(~back.valid()) == 2, "invalid splats changed without a word"
        sound = cloud[cloud.valid()]
        assert_same_splats(back[match_splats(sound, back)], sound, self.tolerances)

    def test_extra_columns_are_kept_or_reported(self) -> None:
        cloud = self.cloud(extras={"label": np.arange(300, dtype=np.int32)})
        back, report = self.round_trip(cloud)
        if self.holds.extra_columns and not report.losses:
            assert "label" in back.extras, "the format claims extra columns, and lost one"
            assert back.extras["label"].tolist() == match_splats(back, cloud).tolist()
        else:
            assert "extras" in [note.subject for note in report.losses]

    def test_claimed_metadata_comes_back(self) -> None:
        holds = self.holds
        for mode in holds.render_modes:
            assert self.round_trip(self.cloud(8, render_mode=mode))[0].render_mode == mode
        if holds.comments:
            assert "a remark" in self.round_trip(self.cloud(8, comments=["a remark"]))[0].comments
        if holds.origin:
            cloud = self.cloud(8, origin=(609424.34, 5678598.16, 264.02))
            assert_same_splats(self.round_trip(cloud)[0], cloud, self.tolerances)
        if holds.opacity_above_one:
            cloud = self.cloud(8, opacity_logits=np.full(8, 16.6), linear_alphas=np.full(8, 1.25))
            assert self.round_trip(cloud)[0].alphas == pytest.approx(1.25, abs=0.02)
