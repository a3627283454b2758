// The real spherical harmonics above the constant one, each with its gradient. A polynomial here is
// a vec4f: its slopes along x, y and z, and then its value. Compilers drop whatever is not used.
// The shader that includes this file defines `fn harmonic(index: u32, polynomial: vec4f)`.

const SH_CONSTANT = 0.28209479177387814;

fn times(left: vec4f, right: vec4f) -> vec4f {
    return vec4f(left.xyz * right.w + right.xyz * left.w, left.w * right.w);
}

fn each_harmonic(ray: vec3f) {
    if args.harmonics == 0u {
        return;
    }
    let one = vec4f(0.0, 0.0, 0.0, 1.0);
    let x = vec4f(1.0, 0.0, 0.0, ray.x);
    let y = vec4f(0.0, 1.0, 0.0, ray.y);
    let z = vec4f(0.0, 0.0, 1.0, ray.z);
    harmonic(0u, -0.4886025119029199 * y);
    harmonic(1u, 0.4886025119029199 * z);
    harmonic(2u, -0.4886025119029199 * x);
    if args.harmonics == 3u {
        return;
    }
    let zz = times(z, z);
    // The real and imaginary parts of (x + iy)², and below of its higher powers.
    let c2 = times(x, x) - times(y, y);
    let s2 = 2.0 * times(x, y);
    harmonic(3u, 0.5462742152960396 * s2);
    harmonic(4u, -1.0925484305920792 * times(y, z));
    harmonic(5u, 0.31539156525252005 * (3.0 * zz - one));
    harmonic(6u, -1.0925484305920792 * times(x, z));
    harmonic(7u, 0.5462742152960396 * c2);
    if args.harmonics == 8u {
        return;
    }
    let c3 = times(x, c2) - times(y, s2);
    let s3 = times(x, s2) + times(y, c2);
    harmonic(8u, -0.5900435899266435 * s3);
    harmonic(9u, 1.445305721320277 * times(z, s2));
    harmonic(10u, -0.4570457994644658 * times(y, 5.0 * zz - one));
    harmonic(11u, 0.3731763325901154 * times(z, 5.0 * zz - 3.0 * one));
    harmonic(12u, -0.4570457994644658 * times(x, 5.0 * zz - one));
    harmonic(13u, 1.445305721320277 * times(z, c2));
    harmonic(14u, -0.5900435899266435 * c3);
    if args.harmonics == 15u {
        return;
    }
    let cubic = times(z, 7.0 * zz - 3.0 * one);
    harmonic(15u, 0.6258357354491761 * (times(x, s3) + times(y, c3)));
    harmonic(16u, -1.7701307697799304 * times(z, s3));
    harmonic(17u, 0.47308734787878004 * times(s2, 7.0 * zz - one));
    harmonic(18u, -0.6690465435572892 * times(y, cubic));
    harmonic(19u, 0.10578554691520431 * (times(zz, 35.0 * zz - 30.0 * one) + 3.0 * one));
    harmonic(20u, -0.6690465435572892 * times(x, cubic));
    harmonic(21u, 0.47308734787878004 * times(c2, 7.0 * zz - one));
    harmonic(22u, -1.7701307697799304 * times(z, c3));
    harmonic(23u, 0.6258357354491761 * (times(x, c3) - times(y, s3)));
}

// The red, green and blue coefficients of one harmonic.
fn coefficients(row: u32, index: u32) -> vec3f {
    let at = row + SH_REST + index;
    return vec3f(rows[at], rows[at + args.harmonics], rows[at + 2u * args.harmonics]);
}
