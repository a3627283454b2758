// A splat as one view sees it, and the bookkeeping of a call.

const TILE = 16u;
const FAINTEST = 1.0 / 255.0;
const DENSEST = 0.99;

struct Footprint {
    // x and y in pixels, opacity, depth.
    centre: vec4f,
    // Takes an offset in pixels to σ along two axes: u = x·dx + y·dy and v = z·dx + w·dy.
    shape: vec4f,
    color: vec4f,
    // For a disc, u and v are divided by 1 + tilt·offset, which makes them exact under perspective.
    tilt: vec2f,
    // The first and the last tile that it may touch, each a column and a row of 16 bits.
    box: vec2u,
}

// The r² within which a footprint's α is at least the faintest that counts.
fn squared_reach(opacity: f32) -> f32 {
    return max(2.0 * log(opacity / FAINTEST), 0.0);
}

// The places in `status`. Once a view needs more room than was planned, TOO_SMALL stays set, all
// later work is void, and the host repeats that work with room for MOST_PAIRS and LONGEST_LIST.
const TOO_SMALL = 0u;
const MOST_PAIRS = 1u;
const LONGEST_LIST = 2u;
const STEPS_TAKEN = 3u;
