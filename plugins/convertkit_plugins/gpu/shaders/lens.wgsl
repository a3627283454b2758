// From a splat's stored values to its shape on screen. docs/rendering.md has the rules.

struct Args {
    right: vec4f,
    down: vec4f,
    forward: vec4f,
    // The eye is a float64, given as two float32 that add up to it.
    eye: vec4f,
    eye_rest: vec4f,
    // The focal lengths, and the principal point.
    optics: vec4f,
    width: f32,
    height: f32,
    near: f32,
    blur: f32,
    fade: f32,
    widest_angle: f32,
    lens: u32,
    mode: u32,
    // Higher harmonics in each channel.
    harmonics: u32,
    // This buffer holds `count` of the `total` splats, from the `first` on.
    first: u32,
    count: u32,
    total: u32,
    // For slopes.wgsl: the length of its rows, and the number of this step of a refit.
    slope_stride: u32,
    step_number: u32,
}

@group(0) @binding(1) var<storage, read> rows: array<f32>;

const PINHOLE = 0u;
const ORTHO = 1u;
const FISHEYE = 2u;
const EQUIRECT = 3u;
const ANTIALIASED = 1u;
const DISCS = 2u;
const PI = 3.14159265358979;
const LEAST_SHARPNESS = 0.000025;

fn row_of(splat: u32) -> u32 {
    return splat * (SH_REST + 3u * args.harmonics);
}

fn triple(at: u32) -> vec3f {
    return vec3f(rows[at], rows[at + 1u], rows[at + 2u]);
}

// The built-in atan2 may be off by 4,096 units in the last place, which is a pixel at 8K.
fn angle_of(y: f32, x: f32) -> f32 {
    let ratio = min(abs(x), abs(y)) / max(max(abs(x), abs(y)), 1e-30);
    let upper = ratio > 0.41421356;
    let t = select(ratio, (ratio - 1.0) / (ratio + 1.0), upper);
    let s = t * t;
    let tail = 1.0 / 9.0 - s * (1.0 / 11.0 - s * (1.0 / 13.0 - s / 15.0));
    var angle = t * (1.0 - s * (1.0 / 3.0 - s * (0.2 - s * (1.0 / 7.0 - s * tail))));
    angle += select(0.0, PI / 4.0, upper);
    angle = select(angle, PI / 2.0 - angle, abs(y) > abs(x));
    angle = select(angle, PI - angle, x < 0.0);
    return select(angle, -angle, y < 0.0);
}

// Where a centre lands.
struct Sight {
    offset: vec3f,
    pixel: vec2f,
    depth: f32,
    shows: bool,
    // The two rows of the lens's Jacobian, in the scene's axes.
    across: vec3f,
    downward: vec3f,
    // For a pinhole: X / Z and Y / Z where the Jacobian was taken, and 1 unless that was limited.
    slant: vec2f,
    unlimited: vec2f,
}

fn sight_of(row: u32) -> Sight {
    var sight: Sight;
    let to_scene = mat3x3f(args.right.xyz, args.down.xyz, args.forward.xyz);
    sight.offset = (triple(row + POSITION) - args.eye.xyz) - args.eye_rest.xyz;
    let c = sight.offset * to_scene;
    let focal = args.optics.xy;
    var landing = c.xy;
    var across = vec3f(1.0, 0.0, 0.0);
    var downward = vec3f(0.0, 1.0, 0.0);
    var inside = true;
    sight.depth = select(c.z, length(c), args.lens >= FISHEYE);
    if args.lens == PINHOLE {
        let size = vec2f(args.width, args.height);
        landing = c.xy / c.z;
        sight.slant = landing;
        if args.mode != DISCS {
            let least = (-0.15 * size - args.optics.zw) / focal;
            sight.slant = clamp(landing, least, (1.15 * size - args.optics.zw) / focal);
        }
        sight.unlimited = select(vec2f(0.0), vec2f(1.0), sight.slant == landing);
        across = vec3f(1.0, 0.0, -sight.slant.x) / c.z;
        downward = vec3f(0.0, 1.0, -sight.slant.y) / c.z;
    } else if args.lens == FISHEYE {
        let n = c / sight.depth;
        let aside = max(length(n.xy), 1e-4);
        let angle = angle_of(aside, n.z);
        let stretch = angle / aside;
        let bend = (n.z - stretch) / (aside * aside);
        landing = stretch * n.xy;
        across = vec3f(stretch + bend * n.x * n.x, bend * n.x * n.y, -n.x) / sight.depth;
        downward = vec3f(bend * n.x * n.y, stretch + bend * n.y * n.y, -n.y) / sight.depth;
        inside = angle <= args.widest_angle;
    } else if args.lens == EQUIRECT {
        let n = c / sight.depth;
        let aside = max(length(n.xz), 1e-4);
        landing = vec2f(angle_of(n.x, n.z), angle_of(n.y, aside));
        across = vec3f(n.z, 0.0, -n.x) / (aside * aside * sight.depth);
        downward = vec3f(-n.x * n.y / aside, aside, -n.z * n.y / aside) / sight.depth;
    }
    sight.pixel = focal * landing + args.optics.zw;
    sight.across = focal.x * (to_scene * across);
    sight.downward = focal.y * (to_scene * downward);
    sight.shows = inside && sight.depth > args.near && rows[row + OWN_OPACITY] >= 0.0;
    return sight;
}

// The direction along which the splat's colour is taken.
fn ray_of(sight: Sight) -> vec3f {
    return select(normalize(sight.offset), args.forward.xyz, args.lens == ORTHO);
}

struct Body {
    // The unit quaternion, with its scalar last, and the length that it was stored with.
    turn: vec4f,
    turn_length: f32,
    // Each column is one σ along an axis of the splat.
    axes: mat3x3f,
    // Those three on screen, in pixels: across, and downward.
    p: vec3f,
    q: vec3f,
}

fn body_of(row: u32, sight: Sight) -> Body {
    var body: Body;
    var turn = vec4f(triple(row + ROTATION + 1u), rows[row + ROTATION]);
    let largest = max(max(abs(turn.x), abs(turn.y)), max(abs(turn.z), abs(turn.w)));
    turn /= largest;
    body.turn_length = largest * length(turn);
    body.turn = normalize(turn);
    let t = body.turn;
    let d = 2.0 * t;
    let turned = mat3x3f(
        vec3f(1.0 - d.y * t.y - d.z * t.z, d.x * t.y + d.w * t.z, d.x * t.z - d.w * t.y),
        vec3f(d.x * t.y - d.w * t.z, 1.0 - d.x * t.x - d.z * t.z, d.y * t.z + d.w * t.x),
        vec3f(d.x * t.z + d.w * t.y, d.y * t.z - d.w * t.x, 1.0 - d.x * t.x - d.y * t.y),
    );
    // No axis is longer than 10⁸ pixels, which looks the same and keeps fourth powers finite.
    let longest = 1e8 / max(length(sight.across), length(sight.downward));
    let sigma = min(exp(clamp(triple(row + LOG_SCALE), vec3f(-80.0), vec3f(80.0))), vec3f(longest));
    body.axes = mat3x3f(turned[0] * sigma.x, turned[1] * sigma.y, turned[2] * sigma.z);
    body.p = sight.across * body.axes;
    body.q = sight.downward * body.axes;
    return body;
}

struct Ellipse {
    // As in a footprint.
    shape: vec4f,
    // The standard deviations across and downward.
    spread: vec2f,
    // The determinant of the covariance without the blur, over that with it.
    sharpness: f32,
}

fn ellipse_of(body: Body) -> Ellipse {
    let xx = dot(body.p, body.p);
    let yy = dot(body.q, body.q);
    // A sum of squares, because xx·yy − xy² would cancel for a needle.
    let normal = cross(body.p, body.q);
    let bare = dot(normal, normal);
    let blurred = bare + args.blur * (xx + yy + args.blur);
    let spread = sqrt(vec2f(xx, yy) + args.blur);
    let a = spread.y * inverseSqrt(blurred);
    let b = -a * dot(body.p, body.q) / (yy + args.blur);
    return Ellipse(vec4f(a, b, 0.0, 1.0 / spread.y), spread, bare / blurred);
}

fn sigmoid(logit: f32) -> f32 {
    return 1.0 / (1.0 + exp(-clamp(logit, -80.0, 80.0)));
}
