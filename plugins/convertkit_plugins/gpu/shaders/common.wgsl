// What every shader shares. Each declares its own `struct Args`.
//
// No shader counts on workgroup memory starting at zero. WGSL promises it, but Mesa 22 does not.

@group(0) @binding(0) var<uniform> args: Args;

const GROUP = 256u;
const HIDDEN = 0xffffffffu;

struct Place {
    @builtin(workgroup_id) grid: vec3u,
    @builtin(local_invocation_index) thread: u32,
}

// A dispatch is folded into rows of 32,768 workgroups, so its last row may run past the end.
fn group_of(place: Place) -> u32 {
    return (place.grid.y << 15u) + place.grid.x;
}

fn item_of(place: Place) -> u32 {
    return group_of(place) * GROUP + place.thread;
}

// By its bits, because a compiler may assume that no float is NaN or infinite.
fn finite(value: f32) -> bool {
    return (bitcast<u32>(value) & 0x7f800000u) != 0x7f800000u;
}
