// Adam's rule for one value. `moments` is declared by the shader that includes this file.

// 1 − β^steps, from ln β. The series keeps its precision while that is close to 0.
fn warmth(log_beta: f32, steps: f32) -> f32 {
    let x = log_beta * steps;
    return select(1.0 - exp(x), -x * (1.0 + x * (0.5 + x / 6.0)), x > -0.01);
}

// Updates the moments at `at`, and gives the move for a rate of 1.
fn adam(at: u32, slope: f32, steps: f32) -> f32 {
    let old = moments[at];
    let now = old + args.forgetting.xy * (vec2f(slope, slope * slope) - old);
    if !finite(now.x + now.y) {
        return 0.0;
    }
    moments[at] = now;
    let mean = now.x / warmth(args.forgetting.z, steps);
    let spread = sqrt(now.y / warmth(args.forgetting.w, steps)) + args.epsilon;
    return select(0.0, mean / spread, spread > 0.0);
}
