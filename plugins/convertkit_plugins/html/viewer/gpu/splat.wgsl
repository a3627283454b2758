// One quad a splat: splat.vert and splat.frag in WGSL. Their comments explain the steps.

struct View {
  axes: mat3x3f,
  eye: vec3f,
  focal: f32,
  size: vec2f,
  near: f32,
  antialiased: f32,
  shaded: f32,
}

struct Corner {
  @builtin(position) position: vec4f,
  @location(0) offset: vec2f,
  @location(1) @interpolate(flat) color: vec4f,
}

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var<storage> splats: array<vec4u>;
@group(0) @binding(2) var<storage> order: array<u32>;
@group(0) @binding(3) var<storage> harmonics: array<vec4u>;

fn unrotate(q: vec4f, v: vec3f) -> vec3f {
  return v + 2 * cross(q.yzw, cross(q.yzw, v) - q.x * v);
}

fn shade(index: u32, d: vec3f) -> vec3f {
  let x = d.x; let y = d.y; let z = d.z;
  let xx = x * x; let yy = y * y; let zz = z * z;
  let basis = mat4x4f(
    0, -.4886 * y, .4886 * z, -.4886 * x,
    1.0925 * x * y, -1.0925 * y * z, .3154 * (3 * zz - 1), -1.0925 * x * z,
    .5463 * (xx - yy), -.59 * y * (3 * xx - yy), 2.8906 * x * y * z, -.457 * y * (5 * zz - 1),
    .3732 * z * (5 * zz - 3), -.457 * x * (5 * zz - 1), 1.4453 * z * (xx - yy),
    -.59 * x * (xx - 3 * yy)
  );
  var sum = vec3f();
  for (var c = 0u; c < 3; c++) {
    let words = harmonics[3 * index + c];
    for (var k = 0; k < 4; k++) { sum[c] += dot(basis[k], unpack4x8snorm(words[k])); }
    sum[c] = sum[c] * 127 * exp2(f32((words.x >> 3) & 31) / 2 - 16) + f32(words.x & 7) - 3;
  }
  return sum;
}

@vertex
fn place(@builtin(vertex_index) corner: u32, @builtin(instance_index) rank: u32) -> Corner {
  let index = order[rank];
  let front = bitcast<vec4f>(splats[2 * index]);
  let back = splats[2 * index + 1];
  let axes = view.axes;
  let ray = front.xyz - view.eye;
  let p = ray * axes;
  let scale = vec3f(front.w, bitcast<vec2f>(back.xy)) * view.focal / p.z;
  let q = normalize(unpack4x8unorm(back.w) * 255 - 128);

  let limit = .65 * view.size / view.focal;
  let slope = clamp(p.xy / p.z, -limit, limit);
  let u = scale * unrotate(q, axes[0] - slope.x * axes[2]);
  let v = scale * unrotate(q, axes[1] - slope.y * axes[2]);
  let a = dot(u, u); let b = dot(u, v); let c = dot(v, v);
  let area = length(cross(u, v));
  let det = area * area + .3 * (a + c) + .09;
  let gap = (a - c) / 2;
  let root = length(vec2f(gap, b));
  let major = (a + c) / 2 + root + .3;
  let along = normalize(select(vec2f(b, root - gap + 1e-9), vec2f(gap + root, b), gap > 0));

  var color = unpack4x8unorm(back.z);
  let signs = vec3u(splats[2 * index].w, back.xy) >> vec3u(31);
  color = vec4f(color.rgb * exp2(dot(vec3f(signs), vec3f(1, 2, 4)) / 3), color.a);
  if view.antialiased > 0 { color.a *= max(.005, area / sqrt(det)); }
  if view.shaded > 0 { color = max(color + vec4f(shade(index, normalize(ray)), 0), vec4f()); }

  let reach = sqrt(2 * log(max(1, 255 * color.a)));
  let offset = reach * (vec2f(vec2u(corner & 1, corner >> 1)) * 2 - 1);
  let local = offset * sqrt(vec2f(major, det / major));
  let pixel = view.focal * p.xy / p.z + local.x * along + local.y * vec2f(-along.y, along.x);
  let depth = select(2., 0., p.z > view.near);
  return Corner(vec4f(pixel / view.size * vec2f(2, -2), depth, 1), offset, color);
}

@fragment
fn paint(corner: Corner) -> @location(0) vec4f {
  let alpha = min(.99, corner.color.a * exp(-.5 * dot(corner.offset, corner.offset)));
  if alpha < 1. / 255 { discard; }
  return vec4f(corner.color.rgb, 1) * alpha;
}
