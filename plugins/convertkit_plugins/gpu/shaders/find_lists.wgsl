// Finds where each tile's list lies among the sorted pairs.
// include common
// include footprint

struct Args { tile_rows: u32, tile_columns: u32, planned_length: u32 }

@group(0) @binding(1) var<storage, read> tiles: array<u32>;
@group(0) @binding(2) var<storage, read> sizes: array<u32, 2>;
@group(0) @binding(3) var<storage, read_write> lists: array<vec2u>;
@group(0) @binding(4) var<storage, read_write> status: array<atomic<u32>, 4>;

fn start_of(tile: u32) -> u32 {
    var start = 0u;
    var end = sizes[1];
    while start < end {
        let middle = (start + end) / 2u;
        if tiles[middle] < tile { start = middle + 1u; } else { end = middle; }
    }
    return start;
}

@compute @workgroup_size(256)
fn main(place: Place) {
    let tile = item_of(place);
    if tile >= args.tile_rows * args.tile_columns {
        return;
    }
    let list = vec2u(start_of(tile), start_of(tile + 1u));
    lists[tile] = list;
    if list.y - list.x > args.planned_length {
        atomicMax(&status[LONGEST_LIST], list.y - list.x);
        atomicStore(&status[TOO_SMALL], 1u);
    }
}
