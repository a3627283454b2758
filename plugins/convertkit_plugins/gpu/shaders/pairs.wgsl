// A *pair* is a footprint and one tile of its box. The pairs of a band are numbered in the order of
// depth, so a stable sort by tile alone leaves each tile's list in that order.
//
// `ends` counts them within each block of 256 footprints. `tally` has the number of pairs and of
// footprints, and then the number of pairs up to the end of each block.

const PAIRS = 0u;
const VISIBLE = 1u;
const BLOCK_ENDS = 2u;

// The part of a box that lies in the band: its first column and row there, its width and height.
fn part_in_band(box: vec2u) -> vec4u {
    let top = max(box.x >> 16u, args.top);
    let bottom = max(min((box.y >> 16u) + 1u, args.top + args.tile_rows), top);
    let left = box.x & 0xffffu;
    return vec4u(left, top - args.top, (box.y & 0xffffu) + 1u - left, bottom - top);
}

// The first pair of the footprint at this rank in depth, and the one after its last.
fn pairs_of(rank: u32) -> vec2u {
    var span = vec2u(0u, ends[rank]);
    if rank % GROUP != 0u {
        span.x = ends[rank - 1u];
    }
    if rank >= GROUP {
        span += tally[BLOCK_ENDS + rank / GROUP - 1u];
    }
    return span;
}
