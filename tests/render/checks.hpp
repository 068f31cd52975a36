// Checks that apply to the example renderers of both APIs.
#pragma once

#include <algorithm>
#include <set>

#include "scene/scene.hpp"
#include "support/drivers.hpp"

namespace test {

constexpr const char* passes[] = {"Shadows", "Scene", "Post"};

/// Checks that `renderer` draws an image and that `profiler` has CPU and GPU times for each pass.
template <class Renderer>
void check_renders_with_times(nvprof::Profiler& profiler, Renderer& renderer) {
  example::Scene scene;
  run_frames(profiler, 12, [&](int) { renderer.draw(scene.update()); });
  const std::vector<std::uint32_t> image = renderer.read_image();
  CHECK(std::set(image.begin(), image.end()).size() > 500);

  profiler.poll_gpu();
  double children_ms = 0;
  for (const std::string pass : passes) {
    CHECK(get_cpu_timing(profiler, "Render/" + pass).min_ms > 0);
    CHECK(get_gpu_timing(profiler, "Render/" + pass).min_ms > 0);
    CHECK(get_gpu_timing(profiler, "Render/" + pass).samples == 12);
    children_ms += get_gpu_timing(profiler, "Render/" + pass).per_frame_ms;
  }
  CHECK(children_ms <= get_gpu_timing(profiler, "Render").per_frame_ms * 1.001);
  CHECK(get_section(profiler, "Animate").calls_per_frame == example::Scene::side);
  CHECK(format_problems(profiler).empty());
}

/// Checks that doubling a pass doubles its GPU time and leaves the other passes unchanged. Four
/// workloads are interleaved, so that load on the machine affects them equally, and their lower
/// quartiles are compared. A software driver shares its cores with the host, so `finish` waits for
/// each frame before the next one is recorded.
template <class Renderer, class Finish>
void check_doubling(nvprof::Profiler& profiler, Renderer& renderer, Finish finish) {
  constexpr example::Workload workloads[] = {{.shadows = 4, .scene = 2, .post = 2},
                                             {.shadows = 2, .scene = 4, .post = 2},
                                             {.shadows = 2, .scene = 2, .post = 4},
                                             {.shadows = 2, .scene = 2, .post = 2}};
  const example::Scene::Cubes cubes = example::Scene().update();
  profiler.reset();
  run_frames(profiler, 120, [&](int index) {
    renderer.draw(cubes, workloads[index % 4]);
    finish();
  });

  const std::vector<nvprof::SectionSnapshot> sections = profiler.snapshot().threads.at(0).sections;
  for (std::size_t pass = 0; pass < 3; ++pass) {
    const auto row = std::ranges::find(sections, passes[pass], &nvprof::SectionSnapshot::name);
    REQUIRE(row != sections.end());
    const auto get_lower_quartile_ms = [&](std::size_t workload) {
      std::vector<double> times;
      for (const nvprof::Sample& sample : row->gpu_history) {
        if (sample.frame % 4 == workload) times.push_back(sample.value);
      }
      std::ranges::sort(times);
      return times.at(times.size() / 4);
    };
    for (std::size_t doubled = 0; doubled < 3; ++doubled) {
      INFO(passes[pass] << " while " << passes[doubled] << " is doubled");
      INFO(get_lower_quartile_ms(doubled) << " ms against " << get_lower_quartile_ms(3));
      CHECK(get_lower_quartile_ms(doubled) / get_lower_quartile_ms(3) ==
            Approx(pass == doubled ? 2 : 1).epsilon(0.3));
    }
  }
}

}  // namespace test
