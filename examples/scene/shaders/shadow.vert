layout(location = 0) in vec4 cube;

void main() {
  vec3 point = to_sun_space(cube.xyz + cube.w * get_cube_corner(VERTEX_INDEX));
  gl_Position = vec4(point.xy, CLIP_DEPTH(point.z), 1);
}
