// Writes out one round of pairs. A thread takes a pair, not a footprint, so that a splat which
// covers the picture costs each thread no more than a speck does.
// include common
// include footprint
// include pairs

struct Args { top: u32, tile_rows: u32, tile_columns: u32, first_pair: u32, room: u32, mode: u32 }

@group(0) @binding(1) var<storage, read> footprints: array<Footprint>;
@group(0) @binding(2) var<storage, read> by_depth: array<u32>;
@group(0) @binding(3) var<storage, read> ends: array<u32>;
@group(0) @binding(4) var<storage, read> tally: array<u32>;
@group(0) @binding(5) var<storage, read_write> keys: array<u32>;
@group(0) @binding(6) var<storage, read_write> owners: array<u32>;
@group(0) @binding(7) var<storage, read_write> sizes: array<u32, 2>;

const DISCS = 2u;

fn rank_of(pair: u32) -> u32 {
    var block = 0u;
    var last = (tally[VISIBLE] - 1u) / GROUP;
    while block < last {
        let middle = (block + last) / 2u;
        if tally[BLOCK_ENDS + middle] > pair { last = middle; } else { block = middle + 1u; }
    }
    var rank = block * GROUP;
    let within = pair - pairs_of(rank).x;
    last = min(rank + GROUP, tally[VISIBLE]) - 1u;
    while rank < last {
        let middle = (rank + last) / 2u;
        if ends[middle] > within { last = middle; } else { rank = middle + 1u; }
    }
    return rank;
}

// The least r² of an ellipse in a rectangle. Unless the centre is inside, it lies on one of the two
// edges that face the centre.
fn least_square(shape: vec4f, low: vec2f, high: vec2f) -> f32 {
    let facing = clamp(vec2f(0.0), low, high);
    let slope = -shape.x * shape.y / dot(shape.yw, shape.yw);
    let y = clamp(slope * facing.x, low.y, high.y);
    let x = clamp(-shape.y / shape.x * facing.y, low.x, high.x);
    let u = shape.x * vec2f(facing.x, x) + shape.y * vec2f(y, facing.y);
    let v = shape.w * vec2f(y, facing.y);
    let squares = u * u + v * v;
    return min(squares.x, squares.y);
}

@compute @workgroup_size(256)
fn main(place: Place) {
    let slot = item_of(place);
    let count = min(max(tally[PAIRS], args.first_pair) - args.first_pair, args.room);
    if slot == 0u {
        sizes[0] = count;
    }
    if slot >= count {
        return;
    }
    let rank = rank_of(args.first_pair + slot);
    let owner = by_depth[rank];
    let part = part_in_band(footprints[owner].box);
    let index = args.first_pair + slot - pairs_of(rank).x;
    let tile = part.xy + vec2u(index % part.z, index / part.z);
    // The corners of a slanted splat's box are empty. The sort drops those pairs.
    let centre = footprints[owner].centre;
    let low = vec2f((tile + vec2u(0u, args.top)) * TILE) + 0.5 - centre.xy;
    let least = least_square(footprints[owner].shape, low, low + f32(TILE - 1u));
    let missed = args.mode != DISCS && least > squared_reach(centre.z) + 0.01;
    keys[slot] = select(tile.y * args.tile_columns + tile.x, HIDDEN, missed);
    owners[slot] = owner;
}
