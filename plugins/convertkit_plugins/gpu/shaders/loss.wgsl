// Compares a band of the picture with its target: the loss, and its slopes by every pixel.
// include common

struct Args {
    pixels: u32,
    l1: f32,
    l2: f32,
    backdrop: f32,
    holes: f32,
    spills: f32,
    // The place in `losses` that this band adds to.
    step_number: u32,
}

@group(0) @binding(1) var<storage, read> picture: array<vec4f>;
@group(0) @binding(2) var<storage, read> wanted: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> pulls: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> partial_sums: array<f32>;
@group(0) @binding(5) var<storage, read_write> losses: array<f32>;

var<workgroup> values: array<f32, 256>;

// The sum over the workgroup, for thread 0.
fn add_up(thread: u32, value: f32) -> f32 {
    values[thread] = value;
    for (var gap = 64u; gap > 0u; gap /= 4u) {
        workgroupBarrier();
        if thread < gap {
            values[thread] += values[thread + gap]
                + (values[thread + 2u * gap] + values[thread + 3u * gap]);
        }
    }
    return values[thread];
}

@compute @workgroup_size(256)
fn compare(place: Place) {
    let pixel = item_of(place);
    var loss = 0.0;
    if pixel < args.pixels {
        let lack = (1.0 - wanted[pixel].w) - (1.0 - picture[pixel].w);
        let error = picture[pixel].rgb - wanted[pixel].rgb + args.backdrop * lack;
        let cost = select(args.spills, args.holes, lack > 0.0);
        loss = dot(args.l1 * abs(error) + args.l2 * error * error, vec3f(1.0)) + cost * lack * lack;
        let pull = args.l1 * sign(error) + 2.0 * args.l2 * error;
        pulls[pixel] = vec4f(pull, -args.backdrop * dot(pull, vec3f(1.0)) - 2.0 * cost * lack);
    }
    let sum = add_up(place.thread, loss);
    if place.thread == 0u {
        partial_sums[group_of(place)] = sum;
    }
}

@compute @workgroup_size(256)
fn total(place: Place) {
    var own = 0.0;
    for (var group = place.thread; group * GROUP < args.pixels; group += GROUP) {
        own += partial_sums[group];
    }
    let sum = add_up(place.thread, own);
    if place.thread == 0u {
        losses[args.step_number] += sum;
    }
}
