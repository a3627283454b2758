// The chain rule, from the sums that the backward pass made on screen to a splat's stored values.
// include common
// include columns
// include footprint
// include lens
// include harmonics

@group(0) @binding(2) var<storage, read> terms: array<f32>;
// The row of a splat that does not show is left as it was, but for SHOWN.
@group(0) @binding(3) var<storage, read_write> slopes: array<f32>;
@group(0) @binding(4) var<storage, read_write> status: array<atomic<u32>, 4>;

var<private> own_row: u32;
var<private> slope_row: u32;
// Each channel's gradient by the ray, and its value.
var<private> channels: mat3x4f;
var<private> basis: array<f32, 24>;

fn harmonic(index: u32, polynomial: vec4f) {
    let each = coefficients(own_row, index);
    channels += mat3x4f(each.r * polynomial, each.g * polynomial, each.b * polynomial);
    basis[index] = polynomial.w;
}

fn put_triple(column: u32, values: vec3f) {
    slopes[slope_row + column] = values.x;
    slopes[slope_row + column + 1u] = values.y;
    slopes[slope_row + column + 2u] = values.z;
}

// Stores the slopes by the harmonics, and gives that by the position, through the ray.
fn through_color(sight: Sight, by_shown_color: vec3f) -> vec3f {
    let ray = ray_of(sight);
    each_harmonic(ray);
    let color = 0.5 + SH_CONSTANT * triple(own_row + SH_DC) + transpose(channels)[3];
    let by_color = select(vec3f(0.0), by_shown_color, color > vec3f(0.0));
    put_triple(SH_DC, SH_CONSTANT * by_color);
    for (var index = 0u; index < (args.slope_stride - BY_SH_REST) / 3u; index++) {
        let at = slope_row + BY_SH_REST + index;
        slopes[at] = basis[index] * by_color.r;
        slopes[at + args.harmonics] = basis[index] * by_color.g;
        slopes[at + 2u * args.harmonics] = basis[index] * by_color.b;
    }
    if args.lens == ORTHO {
        return vec3f(0.0);
    }
    let by_ray = (channels * by_color).xyz;
    return (by_ray - ray * dot(ray, by_ray)) / length(sight.offset);
}

// Stores the slopes by the covariance, given those by the one on screen (xx, xy, yy).
fn put_covariance(sight: Sight, by_screen: vec3f) {
    let a = sight.across;
    let d = sight.downward;
    let first = by_screen.x * a + by_screen.y * d;
    let second = by_screen.y * a + by_screen.z * d;
    put_triple(BY_COVARIANCE, a.x * first + d.x * second);
    put_triple(BY_COVARIANCE + 3u, a.yyz * first.yzz + d.yyz * second.yzz);
}

// Stores the slopes by scale, rotation and covariance, and gives that by the position.
fn through_shape(sight: Sight, by_log_alpha: f32, first: vec2f, second: vec3f) -> vec3f {
    let body = body_of(own_row, sight);
    let ellipse = ellipse_of(body);
    let a = ellipse.shape.x;
    let b = ellipse.shape.y;
    let d = ellipse.shape.w;
    // The second moments are in units of σ. Staying in those units keeps a needle's slopes exact.
    var moments = second;
    var by_p = vec3f(0.0);
    var by_q = vec3f(0.0);
    var by_screen = vec3f(0.0);
    if args.mode == ANTIALIASED && ellipse.sharpness > LEAST_SHARPNESS {
        // ln α holds half of ln det of the bare covariance, less half of that of the blurred one.
        let normal = cross(body.p, body.q);
        let gain = by_log_alpha / dot(normal, normal);
        by_p = gain * cross(body.q, normal);
        by_q = gain * cross(normal, body.p);
        by_screen = gain * vec3f(dot(body.q, body.q), -dot(body.p, body.q), dot(body.p, body.p));
        moments -= by_log_alpha * vec3f(1.0, 0.0, 1.0);
    }
    let u = a * body.p + b * body.q;
    let v = d * body.q;
    let by_u = moments.x * u + moments.y * v;
    by_p += a * by_u;
    by_q += b * by_u + d * (moments.y * u + moments.z * v);
    let mixed = b * moments.x + d * moments.y;
    by_screen += vec3f(a * a * moments.x, a * mixed, b * mixed + d * (b * moments.y + d * moments.z));
    put_covariance(sight, 0.5 * by_screen);
    put_triple(LOG_SCALE, by_p * body.p + by_q * body.q);

    let by_across = body.axes * by_p;
    let by_downward = body.axes * by_q;
    let torque = cross(by_across, sight.across) + cross(by_downward, sight.downward);
    let gain = 2.0 / body.turn_length;
    slopes[slope_row + ROTATION] = -gain * dot(torque, body.turn.xyz);
    put_triple(ROTATION + 1u, gain * (body.turn.w * torque + cross(torque, body.turn.xyz)));

    let by_pixel = vec2f(a * first.x, b * first.x + d * first.y);
    let forward = args.forward.xyz;
    var by_landing = args.optics.xy * by_pixel;
    var by_position = vec3f(0.0);
    if args.lens == PINHOLE {
        // The Jacobian moves with the centre too: through the slant, and through 1 / Z.
        let by_slant = -args.optics.xy * vec2f(dot(by_across, forward), dot(by_downward, forward));
        by_landing = (by_landing + sight.unlimited * by_slant / sight.depth) / sight.depth;
        let landing = (sight.pixel - args.optics.zw) / args.optics.xy;
        let by_zoom = dot(by_p, body.p) + dot(by_q, body.q);
        by_position = -(dot(by_landing, landing) + by_zoom / sight.depth) * forward;
    }
    by_position += by_landing.x * args.right.xyz + by_landing.y * args.down.xyz;
    if sight.depth - args.near < args.fade {
        by_position += by_log_alpha / (sight.depth - args.near) * forward;
    }
    return by_position;
}

@compute @workgroup_size(256)
fn main(place: Place) {
    let splat = item_of(place);
    if splat >= args.count || atomicLoad(&status[TOO_SMALL]) != 0u {
        return;
    }
    if splat == 0u {
        atomicStore(&status[STEPS_TAKEN], args.step_number + 1u);
    }
    own_row = row_of(splat);
    slope_row = splat * args.slope_stride;
    let at = (args.first + splat) * TERMS;
    let shown = terms[at];
    slopes[slope_row + SHOWN] = shown;
    if shown == 0.0 {
        return;
    }
    slopes[slope_row + STEPS] += f32(shown > LEAST_SHOWN);

    let by_log_alpha = terms[at + 1u];
    let by_logit = by_log_alpha * sigmoid(-rows[own_row + LOGIT]);
    slopes[slope_row + BY_LOG_ALPHA] = by_log_alpha;
    slopes[slope_row + LOGIT] = select(by_logit, 0.0, rows[own_row + OWN_OPACITY] > 0.0);
    let sight = sight_of(own_row);
    let by_ray = through_color(sight, vec3f(terms[at + 7u], terms[at + 8u], terms[at + 9u]));
    if args.mode != DISCS {
        let first = vec2f(terms[at + 2u], terms[at + 3u]);
        let second = vec3f(terms[at + 4u], terms[at + 5u], terms[at + 6u]);
        put_triple(POSITION, by_ray + through_shape(sight, by_log_alpha, first, second));
    }
}
