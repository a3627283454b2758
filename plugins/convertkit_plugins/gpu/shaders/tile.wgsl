// What the two passes over a tile's list share. A workgroup of 64 threads takes a tile, and each
// thread takes 2×2 pixels as the lanes of a vec4f, so that one load of a footprint serves four.

override discs: bool;

@group(0) @binding(1) var<storage, read> footprints: array<Footprint>;
@group(0) @binding(2) var<storage, read> lists: array<vec2u>;
@group(0) @binding(3) var<storage, read> slots: array<u32>;
@group(0) @binding(4) var<storage, read> owners: array<u32>;

const THREADS = 64u;
const BATCH = 60u;
// A pixel takes no more splats once less light than this gets by.
const OPAQUE = 1e-4;

// A footprint's centre, shape and colour. The tilt takes the places of the depth and of w.
var<workgroup> batch: array<array<vec4f, 3>, BATCH>;
var<workgroup> shared_list: vec2u;
var<workgroup> closed_threads: atomic<u32>;

struct Quad {
    x: vec4f,
    y: vec4f,
    // The pixels' places in the band, and whether they are in the picture at all.
    at: vec4u,
    inside: vec4<bool>,
}

fn quad_of(place: Place) -> Quad {
    let tile = vec2u(group_of(place) % args.tile_columns, group_of(place) / args.tile_columns);
    let x = TILE * tile.x + 2u * (place.thread & 7u) + vec4u(0u, 1u, 0u, 1u);
    let y = TILE * tile.y + 2u * (place.thread >> 3u) + vec4u(0u, 0u, 1u, 1u);
    let inside = (x < vec4u(args.band_width)) & (y < vec4u(args.band_height));
    let at = select(vec4u(0u), y * args.band_width + x, inside);
    return Quad(vec4f(x) + 0.5, vec4f(y + TILE * args.top) + 0.5, at, inside);
}

// The part of the tile's list that this dispatch takes. A long list takes several, because systems
// reset a device that stays busy for long, and Mesa's software device breaks off long loops.
fn lap_of(place: Place) -> vec2u {
    if place.thread == 0u {
        atomicStore(&closed_threads, 0u);
        let list = lists[group_of(place)];
        shared_list = min(list.x + args.lap_start + vec2u(0u, args.lap_length), list.yy);
    }
    return workgroupUniformLoad(&shared_list);
}

// Puts a footprint into the batch, and gives its depth.
fn fetch(entry: u32, slot: u32) -> f32 {
    let footprint = footprints[owners[slot]];
    batch[entry][0] = vec4f(footprint.centre.xyz, footprint.tilt.x);
    batch[entry][1] = footprint.shape;
    batch[entry][2] = vec4f(footprint.color.rgb, footprint.tilt.y);
    return footprint.centre.w;
}

struct Touch {
    alpha: vec4f,
    // The pixels' offsets in σ, and r².
    u: vec4f,
    v: vec4f,
    square: vec4f,
}

fn touch_of(entry: u32, quad: Quad, clear: vec4f) -> Touch {
    let centre = batch[entry][0];
    let shape = batch[entry][1];
    let dx = quad.x - centre.x;
    let dy = quad.y - centre.y;
    let u = shape.x * dx + shape.y * dy;
    var v = shape.w * dy;
    var square = u * u + v * v;
    if discs {
        v += shape.z * dx;
        let w = 1.0 + centre.w * dx + batch[entry][2].w * dy;
        let blurred = 2.0 * (dx * dx + dy * dy);
        square = select(blurred, min((u * u + v * v) / (w * w), blurred), w > vec4f(1e-12));
    }
    let alpha = min(centre.z * exp2(-0.7213475204444817 * square), vec4f(DENSEST));
    let counts = (alpha >= vec4f(FAINTEST)) & (clear >= vec4f(OPAQUE));
    return Touch(select(vec4f(0.0), alpha, counts), u, v, select(vec4f(0.0), square, counts));
}
