// A splat's premultiplied colour at one pixel. webgl.js puts the #version line in front.

precision highp float;
in vec2 offset;
flat in vec4 color;
out vec4 result;

void main() {
  float alpha = min(.99, color.a * exp(-.5 * dot(offset, offset)));
  if (alpha < 1. / 255.) discard;
  result = vec4(color.rgb, 1) * alpha;
}
