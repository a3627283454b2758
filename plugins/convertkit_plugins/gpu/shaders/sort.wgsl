// One pass of a stable radix sort, on 8 bits. It takes three dispatches and no workgroup waits for
// another, since Metal does not promise that the other ever runs.
// include common
// include scan

struct Args { shift: u32, blocks: u32 }

@group(0) @binding(1) var<storage, read> keys: array<u32>;
@group(0) @binding(2) var<storage, read> order: array<u32>;
@group(0) @binding(3) var<storage, read_write> sorted_keys: array<u32>;
@group(0) @binding(4) var<storage, read_write> sorted_order: array<u32>;
// Each digit's total, and then for each digit a row with its count in every block.
@group(0) @binding(5) var<storage, read_write> table: array<u32>;
// The number of keys before the first pass, and after that pass has dropped the hidden ones.
@group(0) @binding(6) var<storage, read_write> sizes: array<u32, 2>;

const BLOCK = 2048u;

var<workgroup> shared_span: vec2u;
var<workgroup> counts: array<atomic<u32>, 256>;
var<workgroup> next_places: array<u32, 256>;
// For each digit, one bit for every thread that holds it: 8 words, 256 apart.
var<workgroup> holders: array<atomic<u32>, 2048>;

fn key_count() -> u32 {
    return sizes[min(args.shift, 1u)];
}

// Where this workgroup's keys start and end. Barriers may depend only on values that come this way.
fn span_of(place: Place) -> vec2u {
    if place.thread == 0u {
        let start = group_of(place) * BLOCK;
        shared_span = vec2u(start, min(start + BLOCK, key_count()));
    }
    return workgroupUniformLoad(&shared_span);
}

fn cell(digit: u32, block: u32) -> u32 {
    return 256u + digit * args.blocks + block;
}

@compute @workgroup_size(256)
fn count(place: Place) {
    atomicStore(&counts[place.thread], 0u);
    let span = span_of(place);
    if span.x >= span.y {
        return;
    }
    for (var at = span.x + place.thread; at < span.y; at += GROUP) {
        let key = keys[at];
        if key != HIDDEN {
            atomicAdd(&counts[(key >> args.shift) & 255u], 1u);
        }
    }
    workgroupBarrier();
    table[cell(place.thread, group_of(place))] = atomicLoad(&counts[place.thread]);
}

// A workgroup for each digit turns its counts into the number of such keys in earlier blocks.
@compute @workgroup_size(256)
fn add_up(place: Place) {
    let blocks = (key_count() + BLOCK - 1u) / BLOCK;
    let digit = group_of(place);
    let share = (blocks + GROUP - 1u) / GROUP;
    let first = cell(digit, min(place.thread * share, blocks));
    let end = cell(digit, min((place.thread + 1u) * share, blocks));
    var own = 0u;
    for (var at = first; at < end; at++) {
        own += table[at];
    }
    let sums = scan(place.thread, own);
    var before = sums.x - own;
    for (var at = first; at < end; at++) {
        let here = table[at];
        table[at] = before;
        before += here;
    }
    if place.thread == 0u {
        table[digit] = sums.y;
    }
}

@compute @workgroup_size(256)
fn scatter(place: Place) {
    let thread = place.thread;
    let span = span_of(place);
    // The first workgroup goes on even with no keys, since it reports their number.
    if span.x >= max(span.y, 1u) {
        return;
    }
    for (var each = 0u; each < 8u; each++) {
        atomicStore(&holders[256u * each + thread], 0u);
    }
    let total = table[thread];
    let sums = scan(thread, total);
    next_places[thread] = sums.x - total + table[cell(thread, group_of(place))];
    if span.x + thread + args.shift == 0u {
        sizes[1] = sums.y;
    }
    for (var first = span.x; first < span.y; first += GROUP) {
        let at = first + thread;
        var key = HIDDEN;
        if at < span.y {
            key = keys[at];
        }
        let digit = (key >> args.shift) & 255u;
        let word = thread >> 5u;
        let bit = 1u << (thread & 31u);
        if key != HIDDEN {
            atomicOr(&holders[256u * word + digit], bit);
        }
        workgroupBarrier();
        var rank = countOneBits(atomicLoad(&holders[256u * word + digit]) & (bit - 1u));
        for (var earlier = 0u; earlier < word; earlier++) {
            rank += countOneBits(atomicLoad(&holders[256u * earlier + digit]));
        }
        if key != HIDDEN {
            let goal = next_places[digit] + rank;
            sorted_keys[goal] = key;
            if args.shift == 0u {
                sorted_order[goal] = at;
            } else {
                sorted_order[goal] = order[at];
            }
        }
        workgroupBarrier();
        var placed = 0u;
        for (var each = 0u; each < 8u; each++) {
            placed += countOneBits(atomicExchange(&holders[256u * each + thread], 0u));
        }
        next_places[thread] += placed;
        workgroupBarrier();
    }
}
