layout(binding = 0) uniform sampler2D shadow_map;
layout(location = 0) in vec3 world;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec4 color;

void main() {
  vec3 point = to_sun_space(world + 0.08 * normal);
  float lit = 0.0;
  for (int tap = 0; tap < 4; ++tap) {
    vec2 offset = (vec2(tap % 2, tap / 2) - 0.5) / vec2(textureSize(shadow_map, 0));
    lit += 0.25 * step(point.z, textureLod(shadow_map, 0.5 * point.xy + 0.5 + offset, 0.0).r);
  }
  vec3 albedo = 0.6 + 0.3 * cos(0.25 * world.x + vec3(0, 2, 4));
  color = vec4(albedo * (0.25 + lit * max(dot(normal, sun_direction), 0.0)), 1);
}
