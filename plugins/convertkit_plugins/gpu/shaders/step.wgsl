// One step of Adam for the splats that showed. A thread takes one value.
// include common
// include columns
// include footprint
// include adam

struct Args {
    // 1 − β for both moments, and then ln β for both.
    forgetting: vec4f,
    epsilon: f32,
    // What this step's rates are multiplied by.
    pace: f32,
    count: u32,
    stride: u32,
    slope_stride: u32,
}

@group(0) @binding(1) var<storage, read> slopes: array<f32>;
// For each splat, a rate for each of the six fields.
@group(0) @binding(2) var<storage, read> rates: array<f32>;
@group(0) @binding(3) var<storage, read> status: array<u32, 4>;
@group(0) @binding(4) var<storage, read_write> rows: array<f32>;
@group(0) @binding(5) var<storage, read_write> moments: array<vec2f>;

@compute @workgroup_size(256)
fn main(place: Place) {
    let at = item_of(place);
    let splat = at / args.stride;
    let column = at % args.stride;
    let slope_row = splat * args.slope_stride;
    if splat >= args.count || status[TOO_SMALL] != 0u || column == OWN_OPACITY {
        return;
    }
    if slopes[slope_row + SHOWN] <= LEAST_SHOWN {
        return;
    }
    let past = vec4u(vec4u(column) >= vec4u(LOG_SCALE, ROTATION, LOGIT, SH_DC));
    let rate = rates[6u * splat + dot(past, vec4u(1u)) + u32(column >= SH_REST)];
    if rate != 0.0 {
        let slope = slopes[slope_row + column + select(0u, BY_SH_REST - SH_REST, column >= SH_REST)];
        rows[at] -= args.pace * rate * adam(at, slope, slopes[slope_row + STEPS]);
    }
}
