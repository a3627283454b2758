// The backward pass: goes through each tile's list again, and sums over the tile's pixels what each
// splat does to them. Those sums go to the pair's own slot. Floats are never added atomically, so
// the order of every sum is fixed, and so are its bits.
// include common
// include columns
// include footprint
// include tile

// Whether the terms are those of `Weights`, or those that slopes.wgsl needs.
override weighing: bool;

struct Args {
    top: u32,
    tile_columns: u32,
    band_width: u32,
    band_height: u32,
    lap_start: u32,
    lap_length: u32,
    fresh: u32,
    // When weighing: the brightness that coverage counts as.
    coverage: f32,
}

@group(0) @binding(5) var<storage, read> picture: array<vec4f>;
// The loss's slopes by each pixel's red, green, blue and coverage.
@group(0) @binding(6) var<storage, read> pulls: array<vec4f>;
// Between dispatches: the colour that later splats add, and the light that gets to them.
@group(0) @binding(7) var<storage, read_write> remainder: array<vec4f>;
@group(0) @binding(8) var<storage, read_write> pair_terms: array<f32>;

// Threads put down their terms for this many splats, and then each adds up one term of one splat.
// With the batch, that fills the 16 KiB of workgroup memory which every device has.
const AT_ONCE = 5u;
// One longer than a row needs, so that the threads which add up rows read different banks.
const ROW = THREADS + 1u;
var<workgroup> shares: array<f32, AT_ONCE * TERMS * ROW>;
var<workgroup> batch_slots: array<u32, BATCH>;

fn put(at: u32, term: u32, left: vec4f, right: vec4f) {
    shares[at + term * ROW] = dot(left, right);
}

fn four_shares(at: u32) -> vec4f {
    return vec4f(shares[at], shares[at + 1u], shares[at + 2u], shares[at + 3u]);
}

@compute @workgroup_size(64)
fn main(place: Place) {
    let thread = place.thread;
    let list = lap_of(place);
    if list.x == list.y && args.fresh == 0u {
        return;
    }
    let quad = quad_of(place);
    let at = quad.at;
    let whole = transpose(mat4x4f(picture[at.x], picture[at.y], picture[at.z], picture[at.w]));
    let pull = transpose(mat4x4f(pulls[at.x], pulls[at.y], pulls[at.z], pulls[at.w]));
    var behind = mat4x4f(whole[0], whole[1], whole[2], vec4f(1.0));
    if args.fresh == 0u {
        let kept = mat4x4f(remainder[at.x], remainder[at.y], remainder[at.z], remainder[at.w]);
        behind = transpose(kept);
    }
    var red = behind[0];
    var green = behind[1];
    var blue = behind[2];
    var clear = select(vec4f(0.0), behind[3], quad.inside);

    let ones = vec4f(1.0);
    var open = true;
    for (var start = list.x; start < list.y; start += AT_ONCE) {
        if open && all(clear < vec4f(OPAQUE)) {
            open = false;
            atomicAdd(&closed_threads, 1u);
        }
        if workgroupUniformLoad(&closed_threads) == THREADS {
            break;
        }
        let first = (start - list.x) % BATCH;
        if first == 0u {
            if thread < min(list.y - start, BATCH) {
                batch_slots[thread] = slots[start + thread];
                fetch(thread, batch_slots[thread]);
            }
            workgroupBarrier();
        }
        let count = min(list.y - start, AT_ONCE);
        for (var index = 0u; index < count; index++) {
            let touch = touch_of(first + index, quad, clear);
            let color = batch[first + index][2];
            let weight = clear * touch.alpha;
            red -= weight * color.r;
            green -= weight * color.g;
            blue -= weight * color.b;
            clear -= weight;
            // How the pixels change without this splat.
            let odds = touch.alpha / (1.0 - touch.alpha);
            let by_red = odds * red - weight * color.r;
            let by_green = odds * green - weight * color.g;
            let by_blue = odds * blue - weight * color.b;
            let by_coverage = -odds * whole[3];
            let harm = by_red * pull[0] + by_green * pull[1] + by_blue * pull[2]
                + by_coverage * pull[3];

            let own = index * TERMS * ROW + thread;
            put(own, 0u, weight, ones);
            if weighing {
                let hole = args.coverage * by_coverage;
                let change = by_red * by_red + by_green * by_green + by_blue * by_blue + hole * hole;
                put(own, 1u, weight, weight);
                put(own, 2u, change, ones);
                put(own, 3u, change, touch.square);
                put(own, 4u, change * touch.square, touch.square);
                put(own, 5u, harm, ones);
            } else {
                // The slope by ln α, its moments about the centre, and the slopes by colour.
                let slope = select(-harm, vec4f(0.0), touch.alpha >= vec4f(DENSEST));
                put(own, 1u, slope, ones);
                put(own, 2u, slope, touch.u);
                put(own, 3u, slope, touch.v);
                put(own, 4u, slope * touch.u, touch.u);
                put(own, 5u, slope * touch.u, touch.v);
                put(own, 6u, slope * touch.v, touch.v);
                put(own, 7u, weight, pull[0]);
                put(own, 8u, weight, pull[1]);
                put(own, 9u, weight, pull[2]);
            }
        }
        workgroupBarrier();
        if thread < count * TERMS && (!weighing || thread % TERMS < 6u) {
            var sums = vec4f(0.0);
            for (var share = thread * ROW; share < thread * ROW + THREADS; share += 16u) {
                sums += (four_shares(share) + four_shares(share + 4u))
                    + (four_shares(share + 8u) + four_shares(share + 12u));
            }
            let slot = batch_slots[first + thread / TERMS];
            pair_terms[slot * TERMS + thread % TERMS] = dot(sums, ones);
        }
    }

    let pixels = transpose(mat4x4f(red, green, blue, clear));
    for (var lane = 0; lane < 4; lane++) {
        if quad.inside[lane] {
            remainder[quad.at[lane]] = pixels[lane];
        }
    }
}
