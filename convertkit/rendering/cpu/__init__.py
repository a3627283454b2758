"""The renderer that needs no GPU. Its kernels work on sixteen splats, or 4×4 pixels, at a time.

`table` packs a cloud, `projection` turns it into footprints, and `tiles` sorts and blends those.
`peeling` takes the layers off a tile again, for weights and slopes; `chain` carries the slopes back
to the cloud's fields, and `refitting` follows them.
"""
