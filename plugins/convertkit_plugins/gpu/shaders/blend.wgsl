// Blends each tile's list into the picture, nearest first.
// include common
// include footprint
// include tile

struct Args {
    top: u32,
    tile_columns: u32,
    band_width: u32,
    band_height: u32,
    lap_start: u32,
    lap_length: u32,
    // Whether nothing has been blended into the band yet.
    fresh: u32,
    with_depth: u32,
}

// Red, green, blue, and the light that still gets by.
@group(0) @binding(5) var<storage, read_write> picture: array<vec4f>;
@group(0) @binding(6) var<storage, read_write> depth_sums: array<f32>;

var<workgroup> depths: array<f32, BATCH>;

@compute @workgroup_size(64)
fn main(place: Place) {
    let list = lap_of(place);
    if list.x == list.y && args.fresh == 0u {
        return;
    }
    let quad = quad_of(place);
    var red = vec4f(0.0);
    var green = vec4f(0.0);
    var blue = vec4f(0.0);
    var clear = vec4f(1.0);
    var depth = vec4f(0.0);
    if args.fresh == 0u {
        let at = quad.at;
        let so_far = transpose(mat4x4f(picture[at.x], picture[at.y], picture[at.z], picture[at.w]));
        red = so_far[0];
        green = so_far[1];
        blue = so_far[2];
        clear = so_far[3];
        if args.with_depth != 0u {
            depth = vec4f(depth_sums[at.x], depth_sums[at.y], depth_sums[at.z], depth_sums[at.w]);
        }
    }
    clear = select(vec4f(0.0), clear, quad.inside);

    var open = true;
    for (var start = list.x; start < list.y; start += BATCH) {
        if open && all(clear < vec4f(OPAQUE)) {
            open = false;
            atomicAdd(&closed_threads, 1u);
        }
        if workgroupUniformLoad(&closed_threads) == THREADS {
            break;
        }
        let count = min(list.y - start, BATCH);
        if place.thread < count {
            depths[place.thread] = fetch(place.thread, slots[start + place.thread]);
        }
        workgroupBarrier();
        for (var entry = 0u; entry < select(0u, count, open); entry++) {
            let weight = clear * touch_of(entry, quad, clear).alpha;
            let color = batch[entry][2];
            red += weight * color.r;
            green += weight * color.g;
            blue += weight * color.b;
            depth += weight * depths[entry];
            clear -= weight;
        }
    }

    let pixels = transpose(mat4x4f(red, green, blue, clear));
    for (var lane = 0; lane < 4; lane++) {
        if quad.inside[lane] {
            picture[quad.at[lane]] = pixels[lane];
            if args.with_depth != 0u {
                depth_sums[quad.at[lane]] = depth[lane];
            }
        }
    }
}
