// Sums the slopes of a tie's members for each entry of its table, in a fixed order. The members are
// listed entry by entry and cut into pieces, so that a popular entry is shared among many threads.
// include common
// include columns

struct Args {
    // The values in an entry, and the entries that a splat uses.
    width: u32,
    uses: u32,
    slope_column: u32,
    slope_stride: u32,
    piece_count: u32,
    entry_count: u32,
}

@group(0) @binding(1) var<storage, read> slopes: array<f32>;
// Each is a splat's number times `uses`, plus which of its uses this is.
@group(0) @binding(2) var<storage, read> members: array<u32>;
@group(0) @binding(3) var<storage, read> piece_starts: array<u32>;
@group(0) @binding(4) var<storage, read> first_pieces: array<u32>;
@group(0) @binding(5) var<storage, read_write> piece_sums: array<f32>;
@group(0) @binding(6) var<storage, read_write> table_slopes: array<f32>;

@compute @workgroup_size(256)
fn within_pieces(place: Place) {
    let piece = item_of(place) / args.width;
    if piece >= args.piece_count {
        return;
    }
    let column = args.slope_column + item_of(place) % args.width;
    var sum = 0.0;
    for (var at = piece_starts[piece]; at < piece_starts[piece + 1u]; at++) {
        let slope_row = members[at] / args.uses * args.slope_stride;
        if slopes[slope_row + SHOWN] > LEAST_SHOWN {
            sum += slopes[slope_row + column + members[at] % args.uses * args.width];
        }
    }
    piece_sums[item_of(place)] = sum;
}

@compute @workgroup_size(256)
fn across_pieces(place: Place) {
    let entry = item_of(place) / args.width;
    if entry >= args.entry_count {
        return;
    }
    var sum = table_slopes[item_of(place)];
    for (var piece = first_pieces[entry]; piece < first_pieces[entry + 1u]; piece++) {
        sum += piece_sums[piece * args.width + item_of(place) % args.width];
    }
    table_slopes[item_of(place)] = sum;
}
