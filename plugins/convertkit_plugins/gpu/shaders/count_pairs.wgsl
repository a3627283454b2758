// Numbers the pairs of one band, by a prefix sum.
// include common
// include footprint
// include pairs
// include scan

struct Args { top: u32, tile_rows: u32, planned_pairs: u32 }

@group(0) @binding(1) var<storage, read> footprints: array<Footprint>;
@group(0) @binding(2) var<storage, read> by_depth: array<u32>;
@group(0) @binding(3) var<storage, read> sizes: array<u32, 2>;
@group(0) @binding(4) var<storage, read_write> ends: array<u32>;
@group(0) @binding(5) var<storage, read_write> tally: array<u32>;
@group(0) @binding(6) var<storage, read_write> status: array<atomic<u32>, 4>;

@compute @workgroup_size(256)
fn within_blocks(place: Place) {
    let rank = item_of(place);
    var tiles = 0u;
    if rank < sizes[1] {
        let part = part_in_band(footprints[by_depth[rank]].box);
        tiles = part.z * part.w;
    }
    let sums = scan(place.thread, tiles);
    if rank < sizes[1] {
        ends[rank] = sums.x;
        if place.thread == 0u {
            tally[BLOCK_ENDS + group_of(place)] = sums.y;
        }
    }
}

@compute @workgroup_size(256)
fn across_blocks(place: Place) {
    let blocks = (sizes[1] + GROUP - 1u) / GROUP;
    let share = (blocks + GROUP - 1u) / GROUP;
    let first = BLOCK_ENDS + min(place.thread * share, blocks);
    let end = BLOCK_ENDS + min((place.thread + 1u) * share, blocks);
    var own = 0u;
    for (var at = first; at < end; at++) {
        own = plus(own, tally[at]);
    }
    let sums = scan(place.thread, own);
    var sum = sums.x - own;
    for (var at = first; at < end; at++) {
        sum += tally[at];
        tally[at] = sum;
    }
    if place.thread == 0u {
        atomicMax(&status[MOST_PAIRS], sums.y);
        if sums.y > args.planned_pairs {
            atomicStore(&status[TOO_SMALL], 1u);
        }
        // With no pairs, void work costs next to nothing.
        let given_up = atomicLoad(&status[TOO_SMALL]) != 0u;
        tally[PAIRS] = select(sums.y, 0u, given_up);
        tally[VISIBLE] = select(sizes[1], 0u, given_up);
    }
}
