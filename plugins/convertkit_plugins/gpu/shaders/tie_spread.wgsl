// Copies the entries of a tie's table into the rows of the splats that use them.
// include common

struct Args { width: u32, uses: u32, column: u32, stride: u32, count: u32 }

@group(0) @binding(1) var<storage, read> table: array<f32>;
@group(0) @binding(2) var<storage, read> indices: array<u32>;
@group(0) @binding(3) var<storage, read_write> rows: array<f32>;

@compute @workgroup_size(256)
fn main(place: Place) {
    let at = item_of(place);
    let values = args.uses * args.width;
    if at < args.count * values {
        let value = table[indices[at / args.width] * args.width + at % args.width];
        rows[at / values * args.stride + args.column + at % values] = value;
    }
}
