// Writes a capture of the test scene with this build's library, to sample.json in the working
// directory.
#include "command/scene.hpp"

TEST_CASE("write a sample capture") {
  nvprof::Profiler profiler(test::make_config());
  test::Scene scene(profiler);
  REQUIRE_FALSE(profiler.start_capture("sample.json"));
  scene.run(20);
  REQUIRE_FALSE(profiler.stop_capture());
}
