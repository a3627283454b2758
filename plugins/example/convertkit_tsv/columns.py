"""The names of the columns, by the field of `GaussianCloud` that they fill."""


def column_names(rest_count: int) -> dict[str, list[str]]:
    return {
        "positions": ["x", "y", "z"],
        "sh_dc": ["f_dc_0", "f_dc_1", "f_dc_2"],
        "sh_rest": [f"f_rest_{index}" for index in range(rest_count)],
        "opacity_logits": ["opacity"],
        "log_scales": ["scale_0", "scale_1", "scale_2"],
        "rotations": ["rot_0", "rot_1", "rot_2", "rot_3"],
    }
