// Splits a band into the arrays of a `Picture`.
// include common

struct Args { pixels: u32, with_depth: u32 }

@group(0) @binding(1) var<storage, read> picture: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> color: array<f32>;
@group(0) @binding(3) var<storage, read_write> coverage: array<f32>;
@group(0) @binding(4) var<storage, read_write> depth_sums: array<f32>;

@compute @workgroup_size(256)
fn main(place: Place) {
    let pixel = item_of(place);
    if pixel < args.pixels {
        let blended = picture[pixel];
        color[3u * pixel] = blended.r;
        color[3u * pixel + 1u] = blended.g;
        color[3u * pixel + 2u] = blended.b;
        coverage[pixel] = 1.0 - blended.w;
        if args.with_depth != 0u {
            depth_sums[pixel] /= max(1.0 - blended.w, 1e-6);
        }
    }
}
