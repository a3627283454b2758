// One quad a splat, by the image formation of 3D Gaussian splatting. Keep splat.wgsl in step.
// webgl.js puts the #version line and the definition of ROW_BITS in front.

layout(std140) uniform View {
  mat3 axes; // the camera's right, down and forward, as columns
  vec3 eye;
  float focal; // in pixels
  vec2 size;
  float near, antialiased, shaded;
};
uniform highp usampler2D splats, harmonics;
in uint index;
out vec2 offset; // from the centre, in σ
flat out vec4 color;

uvec4 fetch(highp usampler2D data, uint i) {
  return texelFetch(data, ivec2(i & ((1u << ROW_BITS) - 1u), i >> ROW_BITS), 0);
}

vec4 bytes(uint word) {
  return vec4(uvec4(word) >> uvec4(0, 8, 16, 24) & 255u);
}

// v in the axes of the unit quaternion q = (w, x, y, z).
vec3 unrotate(vec4 q, vec3 v) {
  return v + 2. * cross(q.yzw, cross(q.yzw, v) - q.x * v);
}

// What a record's colour lacks along d; harmonics.py gives the layout.
vec3 shade(vec3 d) {
  float x = d.x, y = d.y, z = d.z, xx = x * x, yy = y * y, zz = z * z;
  mat4 basis = mat4(
    0, -.4886 * y, .4886 * z, -.4886 * x,
    1.0925 * x * y, -1.0925 * y * z, .3154 * (3. * zz - 1.), -1.0925 * x * z,
    .5463 * (xx - yy), -.59 * y * (3. * xx - yy), 2.8906 * x * y * z, -.457 * y * (5. * zz - 1.),
    .3732 * z * (5. * zz - 3.), -.457 * x * (5. * zz - 1.), 1.4453 * z * (xx - yy),
    -.59 * x * (xx - 3. * yy)
  );
  vec3 sum = vec3(0);
  for (uint c = 0u; c < 3u; c++) {
    uvec4 words = fetch(harmonics, 3u * index + c);
    // Flipping the top bit turns a signed byte into one offset by 128.
    for (int k = 0; k < 4; k++) sum[c] += dot(basis[k], bytes(words[k] ^ 0x80808080u) - 128.);
    sum[c] = sum[c] * exp2(float(words.x >> 3 & 31u) / 2. - 16.) + float(words.x & 7u) - 3.;
  }
  return sum;
}

void main() {
  uvec4 front = fetch(splats, 2u * index), back = fetch(splats, 2u * index + 1u);
  vec3 ray = uintBitsToFloat(front.xyz) - eye, p = ray * axes;
  vec3 scale = uintBitsToFloat(uvec3(front.w, back.xy)) * focal / p.z;
  vec4 q = normalize(bytes(back.w) - 128.);

  // u and v are the rows of J·R·Q·diag(σ), so the covariance in pixels is their Gram matrix.
  vec2 limit = .65 * size / focal, slope = clamp(p.xy / p.z, -limit, limit);
  vec3 u = scale * unrotate(q, axes[0] - slope.x * axes[2]);
  vec3 v = scale * unrotate(q, axes[1] - slope.y * axes[2]);
  float a = dot(u, u), b = dot(u, v), c = dot(v, v), area = length(cross(u, v));
  float det = area * area + .3 * (a + c) + .09; // dilated by 0.3 px²
  float gap = (a - c) / 2., root = length(vec2(gap, b)), major = (a + c) / 2. + root + .3;
  vec2 along = normalize(gap > 0. ? vec2(gap + root, b) : vec2(b, root - gap + 1e-9));

  color = bytes(back.z) / 255.;
  // The signs of the scales are the bits of a gain; see storeBrightColors in expand.worker.js.
  color.rgb *= exp2(dot(vec3(uvec3(front.w, back.xy) >> 31), vec3(1, 2, 4)) / 3.);
  if (antialiased > 0.) color.a *= max(.005, area / sqrt(det));
  if (shaded > 0.) color.rgb = max(color.rgb + shade(normalize(ray)), 0.);

  // The quad ends where α falls below 1/255.
  float reach = sqrt(2. * log(max(1., 255. * color.a)));
  offset = reach * (vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2. - 1.);
  vec2 local = offset * sqrt(vec2(major, det / major));
  vec2 pixel = focal * p.xy / p.z + local.x * along + local.y * vec2(-along.y, along.x);
  gl_Position = vec4(pixel / size * vec2(2, -2), p.z > near ? 0. : 2., 1);
}
