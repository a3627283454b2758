// Gives each splat a footprint and a key to sort by depth. Through an equirectangular lens, which
// wraps round, it gets two of each.
// include common
// include columns
// include footprint
// include lens
// include harmonics

@group(0) @binding(2) var<storage, read_write> footprints: array<Footprint>;
@group(0) @binding(3) var<storage, read_write> keys: array<u32>;
@group(0) @binding(4) var<storage, read_write> sizes: array<u32, 2>;

var<private> own_row: u32;
var<private> color: vec3f;

fn harmonic(index: u32, polynomial: vec4f) {
    color += polynomial.w * coefficients(own_row, index);
}

// The least and the greatest row·u / (1 + tilt·u) for |u| ≤ reach, or the span of the disc's filter.
fn disc_span(row: vec2f, tilt: vec2f, reach: f32) -> vec2f {
    let ahead = 1.0 / (reach * reach) - dot(tilt, tilt);
    if ahead <= 0.0 {
        return vec2f(-1e9, 1e9); // The disc reaches behind the camera.
    }
    let middle = -dot(row, tilt) / ahead;
    let radius = sqrt(middle * middle + dot(row, row) / ahead);
    let blur = reach * sqrt(0.5);
    return vec2f(min(middle - radius, -blur), max(middle + radius, blur));
}

// The first and last tile under a span of pixels (left, top, right, bottom), or HIDDEN.
fn box_of(span: vec4f) -> vec2u {
    let first = ceil(max(span.xy - 0.5, vec2f(0.0)));
    let last = floor(min(span.zw - 0.5, vec2f(args.width, args.height) - 1.0));
    if any(first > last) {
        return vec2u(HIDDEN);
    }
    let tiles = vec4u(vec4f(first, last)) / TILE;
    return tiles.xz | (tiles.yw << vec2u(16u));
}

// A number that sorts as the depth does. An orthographic view may have depths below 0.
fn key_of(depth: f32) -> u32 {
    let bits = bitcast<u32>(abs(depth));
    return select(0x80000000u + bits, 0x80000000u - bits, depth < 0.0);
}

@compute @workgroup_size(256)
fn main(place: Place) {
    let splat = item_of(place);
    if splat >= args.count {
        return;
    }
    let wraps = args.lens == EQUIRECT;
    let copies = select(1u, 2u, wraps);
    let own = (args.first + splat) * copies;
    if splat == 0u {
        sizes[0] = args.total * copies;
    }
    keys[own] = HIDDEN;
    keys[own + copies - 1u] = HIDDEN;
    own_row = row_of(splat);
    let sight = sight_of(own_row);
    var opacity = max(sigmoid(rows[own_row + LOGIT]), rows[own_row + OWN_OPACITY]);
    if args.fade > 0.0 {
        opacity *= min(1.0, (sight.depth - args.near) / args.fade);
    }
    if !sight.shows || opacity < FAINTEST {
        return;
    }

    let body = body_of(own_row, sight);
    var footprint: Footprint;
    var span: vec4f;
    if args.mode == DISCS {
        var tilt = vec2f(0.0);
        if args.lens == PINHOLE {
            tilt = (args.forward.xyz * body.axes).xy / sight.depth;
        }
        let area = body.p.x * body.q.y - body.p.y * body.q.x;
        if abs(area) < 1e-12 {
            footprint.shape = vec4f(1e3, 0.0, 0.0, 1e3); // Edge on, only the filter shows.
        } else {
            footprint.shape = vec4f(body.q.y, -body.p.y, -body.q.x, body.p.x) / area;
            footprint.tilt = -tilt.x * footprint.shape.xy - tilt.y * footprint.shape.zw;
        }
        let reach = max(sqrt(squared_reach(opacity)), 1e-6);
        span = vec4f(disc_span(body.p.xy, tilt, reach), disc_span(body.q.xy, tilt, reach)).xzyw;
    } else {
        let ellipse = ellipse_of(body);
        if args.mode == ANTIALIASED {
            opacity *= sqrt(max(ellipse.sharpness, LEAST_SHARPNESS));
        }
        footprint.shape = ellipse.shape;
        span = sqrt(squared_reach(opacity)) * vec4f(-ellipse.spread, ellipse.spread);
    }
    footprint.centre = vec4f(sight.pixel, opacity, sight.depth);
    if opacity < FAINTEST || !finite(dot(footprint.shape + footprint.centre + span, vec4f(1.0))) {
        return;
    }

    let turn = 2.0 * PI * args.optics.x;
    let again = sight.pixel + vec2f(select(turn, -turn, sight.pixel.x > args.optics.z), 0.0);
    let box = box_of(sight.pixel.xyxy + span);
    let second_box = select(vec2u(HIDDEN), box_of(again.xyxy + span), wraps);
    if box.x == HIDDEN && second_box.x == HIDDEN {
        return;
    }
    color = 0.5 + SH_CONSTANT * triple(own_row + SH_DC);
    each_harmonic(ray_of(sight));
    let brightness = color.r + color.g + color.b;
    if !finite(brightness) || abs(brightness) >= 1e30 {
        return;
    }
    footprint.color = vec4f(max(color, vec3f(0.0)), 0.0);
    if box.x != HIDDEN {
        footprint.box = box;
        footprints[own] = footprint;
        keys[own] = key_of(sight.depth);
    }
    if second_box.x != HIDDEN {
        footprint.box = second_box;
        footprint.centre.x = again.x;
        footprints[own + 1u] = footprint;
        keys[own + 1u] = key_of(sight.depth);
    }
}
