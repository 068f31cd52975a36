layout(location = 0) in vec4 cube;
layout(location = 0) out vec3 world;
layout(location = 1) out vec3 normal;

void main() {
  world = cube.xyz + cube.w * get_cube_corner(VERTEX_INDEX);
  normal = get_cube_normal(VERTEX_INDEX);
  vec3 view = to_view_space(normalize(vec3(-0.5, 0.7, 1)), world) + vec3(0, 0, 26);
  gl_Position = vec4(view.xy * vec2(1.2, 2.1), CLIP_DEPTH(1.0 - 1.0 / view.z) * view.z, view.z);
}
