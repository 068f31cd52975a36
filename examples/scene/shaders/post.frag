layout(binding = 0) uniform sampler2D scene;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
  vec3 glow = vec3(0);
  for (int tap = 0; tap < 9; ++tap) {
    vec2 offset = 3.0 * (vec2(tap % 3, tap / 3) - 1.0) / vec2(textureSize(scene, 0));
    glow += max(textureLod(scene, uv + offset, 0.0).rgb - 0.6, 0.0);
  }
  float vignette = 1.0 - dot(uv - 0.5, uv - 0.5);
  color = vec4(sqrt((textureLod(scene, uv, 0.0).rgb + glow / 9.0) * vignette), 1);
}
