// One step of Adam for the table of a tie. It leaves the table's slopes at 0 for the next step.
// include common
// include footprint
// include adam

struct Args { forgetting: vec4f, epsilon: f32, pace: f32, steps: f32, width: u32, entry_count: u32 }

@group(0) @binding(1) var<storage, read> rates: array<f32>;
@group(0) @binding(2) var<storage, read> status: array<u32, 4>;
@group(0) @binding(3) var<storage, read_write> table_slopes: array<f32>;
@group(0) @binding(4) var<storage, read_write> table: array<f32>;
@group(0) @binding(5) var<storage, read_write> moments: array<vec2f>;

@compute @workgroup_size(256)
fn main(place: Place) {
    let at = item_of(place);
    if at >= args.entry_count * args.width {
        return;
    }
    let rate = rates[at / args.width];
    if rate != 0.0 && status[TOO_SMALL] == 0u {
        table[at] -= args.pace * rate * adam(at, table_slopes[at], args.steps);
    }
    table_slopes[at] = 0.0;
}
