// Finds the nearest centre for each of up to 64 points. As in a matrix product, 64 points and 64
// centres pass through workgroup memory 16 dimensions at a time, and a thread measures 4×4 pairs.
// include common

// `width` counts vec4f.
struct Args { width: u32, task_count: u32 }

@group(0) @binding(1) var<storage, read> points: array<vec4f>;
@group(0) @binding(2) var<storage, read> centers: array<vec4f>;
@group(0) @binding(3) var<storage, read> choices: array<u32>;
@group(0) @binding(4) var<storage, read> tasks: array<vec4u>;
// The centre, and the bits of the cost.
@group(0) @binding(5) var<storage, read_write> found: array<vec2u>;

// Rows of four and one of padding, so that neighbouring threads read different banks.
var<workgroup> near: array<vec4f, 320>;
var<workgroup> far: array<vec4f, 320>;
var<workgroup> shared_task: vec4u;
// Costs are not negative, so their bits sort as they do.
var<workgroup> least_costs: array<atomic<u32>, 64>;
var<workgroup> winners: array<atomic<u32>, 64>;

var<private> best_costs: vec4f;
var<private> best: vec4u;

fn squares(own: mat4x4f, center: vec4f) -> vec4f {
    let gaps = own - mat4x4f(center, center, center, center);
    return vec4f(
        dot(gaps[0], gaps[0]), dot(gaps[1], gaps[1]), dot(gaps[2], gaps[2]), dot(gaps[3], gaps[3]),
    );
}

// Of equally near centres, the one that comes first among the choices wins.
fn consider(at: u32, end: u32, costs: vec4f) {
    if at >= end {
        return;
    }
    let better = (costs < best_costs) | (best == vec4u(HIDDEN));
    best_costs = select(best_costs, costs, better);
    best = select(best, vec4u(at), better);
}

@compute @workgroup_size(256)
fn main(place: Place) {
    let thread = place.thread;
    if thread == 0u {
        shared_task = vec4u(1u); // With no points and no choices, for a workgroup past the end.
        if group_of(place) < args.task_count {
            shared_task = tasks[group_of(place)];
        }
    }
    if thread < 64u {
        atomicStore(&least_costs[thread], HIDDEN);
        atomicStore(&winners[thread], HIDDEN);
    }
    let task = workgroupUniformLoad(&shared_task);
    let rows = (thread & 15u) + vec4u(0u, 16u, 32u, 48u);
    let columns = (thread >> 4u) + vec4u(0u, 16u, 32u, 48u);
    best = vec4u(HIDDEN);

    // Each thread also fetches a quarter of one row of both tables.
    let row = thread >> 2u;
    let fetched = 5u * row + (thread & 3u);
    let point = min(task.x + row, task.y - 1u);
    for (var start = task.z; start < task.w; start += 64u) {
        let center = choices[min(start + row, task.w - 1u)];
        var sums = mat4x4f();
        for (var slab = 0u; slab < args.width; slab += 4u) {
            let part = slab + (thread & 3u);
            near[fetched] = points[point * args.width + part];
            far[fetched] = centers[center * args.width + part];
            workgroupBarrier();
            for (var quarter = 0u; quarter < 4u; quarter++) {
                let r = 5u * rows + quarter;
                let c = 5u * columns + quarter;
                let four = mat4x4f(near[r.x], near[r.y], near[r.z], near[r.w]);
                sums += mat4x4f(
                    squares(four, far[c.x]), squares(four, far[c.y]),
                    squares(four, far[c.z]), squares(four, far[c.w]),
                );
            }
            workgroupBarrier();
        }
        consider(start + columns.x, task.w, sums[0]);
        consider(start + columns.y, task.w, sums[1]);
        consider(start + columns.z, task.w, sums[2]);
        consider(start + columns.w, task.w, sums[3]);
    }

    let bits = select(bitcast<vec4u>(best_costs), vec4u(HIDDEN), best == vec4u(HIDDEN));
    for (var lane = 0; lane < 4; lane++) {
        atomicMin(&least_costs[rows[lane]], bits[lane]);
    }
    workgroupBarrier();
    for (var lane = 0; lane < 4; lane++) {
        if bits[lane] == atomicLoad(&least_costs[rows[lane]]) {
            atomicMin(&winners[rows[lane]], best[lane]);
        }
    }
    workgroupBarrier();
    if task.x + thread < task.y {
        let winner = choices[atomicLoad(&winners[thread])];
        found[task.x + thread] = vec2u(winner, atomicLoad(&least_costs[thread]));
    }
}
