// Lays a band over the background, as RGBA bytes that are not premultiplied.
// include common

struct Args { background: vec4f, pixels: u32 }

@group(0) @binding(1) var<storage, read> picture: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> rgba: array<u32>;

@compute @workgroup_size(256)
fn main(place: Place) {
    let pixel = item_of(place);
    if pixel < args.pixels {
        let behind = picture[pixel].w * args.background.a;
        let cover = 1.0 - picture[pixel].w + behind;
        let color = (picture[pixel].rgb + behind * args.background.rgb) / max(cover, 1e-30);
        rgba[pixel] = pack4x8unorm(vec4f(color, cover));
    }
}
