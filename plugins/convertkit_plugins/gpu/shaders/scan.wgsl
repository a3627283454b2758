// A prefix sum over the 256 threads of a workgroup. Sums stop at 2³² − 1 rather than wrap round.

// Sixteen rows of sixteen. The padding puts each row's start in another bank of memory.
var<workgroup> scan_rows: array<u32, 272>;

fn plus(left: u32, right: u32) -> u32 {
    return left + min(right, ~left);
}

// Gives the sum up to and including this thread's value, and the sum of all.
fn scan(thread: u32, value: u32) -> vec2u {
    let own_row = thread >> 4u;
    scan_rows[thread + own_row] = value;
    workgroupBarrier();
    if thread < 16u {
        var sum = 0u;
        for (var at = 17u * thread; at < 17u * thread + 16u; at++) {
            sum = plus(sum, scan_rows[at]);
            scan_rows[at] = sum;
        }
    }
    workgroupBarrier();
    var sums = vec2u(scan_rows[thread + own_row], 0u);
    for (var row = 0u; row < 16u; row++) {
        let whole = scan_rows[17u * row + 15u];
        sums = vec2u(plus(sums.x, select(0u, whole, row < own_row)), plus(sums.y, whole));
    }
    workgroupBarrier();
    return sums;
}
