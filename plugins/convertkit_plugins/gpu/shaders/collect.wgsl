// Adds each pair's terms to those of its splat. A footprint's pairs are consecutive, and are added
// one by one, so the sum does not depend on where one round ends and the next begins.
// include common
// include columns
// include pairs

struct Args { top: u32, tile_rows: u32, first_pair: u32, room: u32, copies: u32, copy: u32 }

@group(0) @binding(1) var<storage, read> by_depth: array<u32>;
@group(0) @binding(2) var<storage, read> ends: array<u32>;
@group(0) @binding(3) var<storage, read> tally: array<u32>;
@group(0) @binding(4) var<storage, read> pair_terms: array<f32>;
@group(0) @binding(5) var<storage, read_write> terms: array<f32>;

@compute @workgroup_size(256)
fn main(place: Place) {
    let rank = item_of(place) / TERMS;
    let term = item_of(place) % TERMS;
    if rank >= tally[VISIBLE] {
        return;
    }
    let first = vec2u(args.first_pair);
    let span = min(max(pairs_of(rank), first) - first, vec2u(args.room));
    // The two footprints of one splat take turns, as they add to the same sums.
    if span.x == span.y || by_depth[rank] % args.copies != args.copy {
        return;
    }
    let at = by_depth[rank] / args.copies * TERMS + term;
    var sum = terms[at];
    for (var slot = span.x; slot < span.y; slot++) {
        sum += pair_terms[slot * TERMS + term];
    }
    terms[at] = sum;
}
