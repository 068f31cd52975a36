// Shared by the Vulkan and GL examples: a field of cubes, seen from the camera or from the sun.
#ifdef VULKAN
#define VERTEX_INDEX gl_VertexIndex
#define CLIP_DEPTH(depth) (depth)
#else
#define VERTEX_INDEX gl_VertexID
#define CLIP_DEPTH(depth) (2.0 * (depth) - 1.0)
#endif

const vec3 sun_direction = normalize(vec3(0.6, 0.8, 0.3));

vec3 to_view_space(vec3 direction, vec3 point) {
  vec3 right = normalize(cross(vec3(0, 1, 0), direction));
  return vec3(dot(point, right), dot(point, cross(direction, right)), -dot(point, direction));
}

// Returns x and y in the range -1 to 1, and the depth in the range 0 to 1.
vec3 to_sun_space(vec3 point) { return to_view_space(sun_direction, point) / vec3(22, 22, 80) + vec3(0, 0, 0.5); }

vec3 get_cube_normal(int vertex) {
  vec3 normal = vec3(0);
  normal[vertex / 6 % 3] = vertex < 18 ? 1.0 : -1.0;
  return normal;
}

vec3 get_cube_corner(int vertex) {
  const vec2 quad[6] = vec2[](vec2(-1, -1), vec2(1, -1), vec2(1, 1), vec2(1, 1), vec2(-1, 1), vec2(-1, -1));
  vec3 normal = get_cube_normal(vertex);
  return normal + quad[vertex % 6].x * normal.yzx + quad[vertex % 6].y * normal.zxy;
}
