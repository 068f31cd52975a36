#include <fstream>
#include <sstream>

#include "gpu/results.hpp"
#include "provider/blitter_provider.hpp"

using namespace test;

namespace {

std::string read_source_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(SOURCE_DIR "/" + path).rdbuf();
  return text.str();
}

}  // namespace

TEST_CASE("the example provider attributes late results to their own frames") {
  nvprof::Profiler profiler(make_config());
  example::Blitter blitter;
  BlitterProvider provider(blitter);
  REQUIRE_FALSE(provider.init(profiler));
  History expected;
  run_frames(profiler, 100, [&](int index) {
    {
      BLITTER_SCOPE(provider, "Copy");
      blitter.copy((profiler.frame_index() + 1) * 10000000);
    }
    expected[profiler.frame_index()] = index + 1;
    if (index % 5 == 4) blitter.run();
  });
  CHECK(get_gpu_history(profiler, "Copy") == expected);
  CHECK(get_section(profiler, "Copy").gpu_queue.api == "Blitter");
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("the manual shows the example provider verbatim") {
  const std::string provider = read_source_file("examples/provider/blitter_provider.hpp");
  CHECK(contains(read_source_file("docs/gpu-providers.md"),
                 provider.substr(provider.find("class "))));
}
