// The ways in which engines record and submit, on the fake device.
#include <set>
#include <thread>

#include "vulkan/fake_host.hpp"

using namespace test;
using nvprof::Problem;

TEST_CASE("the fake device detects rule violations") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(profiler, false);
  Recording secondary = host.begin_secondary();
  secondary.add_scope("Never included", 1);
  secondary.end();
  Recording primary = host.begin();
  primary.buffer->execute(*secondary.buffer);
  primary.buffer->in_render_pass = true;
  primary.end();
  host.submit(primary);
  host.vulkan.execute_submissions();
  const std::string violations = std::exchange(host.vulkan.rule_violations, "");
  CHECK(contains(violations, "no write to a query that is not reset"));
  CHECK(contains(violations, "in a render pass"));
}

TEST_CASE("frames that the GPU delays keep their own times") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(profiler, GENERATE(false, true));
  const bool one_time = GENERATE(false, true);
  const int last_delayed_frame = GENERATE(59, 99);
  History expected;
  run_frames(profiler, 100, [&](int index) {
    const double ms = expected[profiler.frame_index()] = (index + 1) / 1000.0;
    host.submit(host.record_buffer("Pass", ms, 1, {graphics, one_time}));
    if (index < 50 || index > last_delayed_frame) host.vulkan.execute_submissions(2);
  });
  host.wait_and_poll(profiler);
  CHECK(get_gpu_history(profiler, "Pass") == expected);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("eight threads record secondary buffers at once") {
  nvprof::Profiler profiler(make_config(300));
  FakeHost host(profiler, GENERATE(false, true));
  const nvprof::VulkanBufferInfo info{graphics, GENERATE(false, true)};
  std::vector<Recording> secondaries(8);
  std::size_t shared_queries = 0;
  run_frames(profiler, 300, [&](int index) {
    Recording primary = host.begin(info);
    {
      NVPROF_VK_SCOPE(primary.timed, "Scene");
      std::vector<std::thread> threads;
      threads.reserve(secondaries.size());
      for (Recording& secondary : secondaries) {
        threads.emplace_back([&, parent = nvprof::current_section()] {
          secondary = host.begin_secondary(info);
          for (int scope = 0; scope < 200; ++scope) {
            NVPROF_VK_SCOPE_UNDER(secondary.timed, parent, "Draw");
            secondary.buffer->add_work(0.01);
          }
          secondary.end();
        });
      }
      profiler.poll_gpu();
      for (std::thread& thread : threads) thread.join();
      for (const Recording& secondary : secondaries) primary.execute(secondary);
    }
    primary.end();
    if (index % 50 == 0) {
      std::set<std::pair<QueryPool*, std::uint32_t>> queries;
      for (const Command& command : primary.buffer->commands) {
        if (command.kind == Command::Kind::timestamp) queries.emplace(command.pool, command.first);
      }
      shared_queries += 2 * 1600 + 3 - queries.size();
    }
    host.submit(primary);
    host.vulkan.execute_submissions(2);
  });
  host.wait_and_poll(profiler);
  CHECK(shared_queries == 0);
  CHECK(get_gpu_history(profiler, "Scene") == make_constant_history(300, 16));
  CHECK(get_gpu_history(profiler, "Scene/Draw") == make_constant_history(300, 16));
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("a scope crosses buffers that other threads record in reverse order") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(profiler, GENERATE(false, true));
  run_frames(profiler, 20, [&](int) {
    const nvprof::GpuLinkedScope shadows = host.provider.linked_scope("Shadows");
    Recording buffers[3];
    for (const int index : {2, 1, 0}) {
      std::thread([&] {
        Recording& recording = buffers[index] = host.begin();
        if (index == 0) recording.timed.begin_linked(shadows);
        recording.buffer->add_work(1);
        if (index == 1) {
          NVPROF_VK_SCOPE_UNDER(recording.timed, shadows.section(), "Cascade");
          recording.buffer->add_work(2);
        }
        if (index == 2) recording.timed.end_linked(shadows);
        recording.end();
      }).join();
    }
    for (const Recording& recording : buffers) host.submit(recording);
    host.vulkan.execute_submissions(4);
  });
  host.wait_and_poll(profiler);
  CHECK(get_gpu_history(profiler, "Shadows") == make_constant_history(20, 5));
  CHECK(get_gpu_history(profiler, "Shadows/Cascade") == make_constant_history(20, 2));
  CHECK(profiler.gpu_queues().at(0).covered.value().max_ms == Approx(5));
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("buffers recorded once give a new sample for each submission") {
  nvprof::Profiler profiler(make_config(512));
  FakeHost host(profiler, GENERATE(false, true));
  const Recording buffers[] = {host.record_buffer("Pass", 1), host.record_buffer("Pass", 1),
                               host.record_buffer("Pass", 1)};
  // Changes the work without touching the timing commands, as an indirect draw would.
  const auto submit = [&](const Recording& recording, std::uint64_t ms) {
    for (Command& command : recording.buffer->commands) {
      if (command.kind == Command::Kind::work) command.count = ms * 1000000;
    }
    host.submit(recording);
  };
  History expected;
  run_frames(profiler, 300, [&](int index) {
    host.vulkan.execute_submissions(2);
    expected[profiler.frame_index()] = index + 1;
    submit(buffers[index % 3], profiler.frame_index() + 1);
  });
  host.wait_and_poll(profiler);
  CHECK(get_gpu_history(profiler, "Pass") == expected);

  run_frames(profiler, 2, [&](int) { submit(buffers[0], profiler.frame_index()); });
  host.wait_and_poll(profiler);
  expected.insert({{300, 300}, {301, 301}});
  CHECK(get_gpu_history(profiler, "Pass") == expected);
  CHECK(format_problems(profiler) == "");

  run_frames(profiler, 3, [&](int) { submit(buffers[0], profiler.frame_index()); });
  host.wait_and_poll(profiler);
  expected.insert({{303, 303}, {304, 304}});
  CHECK(get_gpu_history(profiler, "Pass") == expected);
  CHECK(has_only_problem(profiler, Problem::gpu_lost, 1));
}

TEST_CASE("a secondary buffer that frames in flight share gives each its own time") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(profiler, GENERATE(false, true));
  Recording secondary = host.begin_secondary();
  secondary.add_scopes(100, "Static", 1);
  secondary.end();
  const bool one_time = GENERATE(false, true);
  History expected;
  run_frames(profiler, 60, [&](int index) {
    for (Command& command : secondary.buffer->commands) {
      if (command.kind == Command::Kind::work) command.count += 1000000;
    }
    expected[profiler.frame_index()] = 100 * (index + 2);
    Recording primary = host.begin({graphics, one_time});
    primary.execute(secondary);
    primary.end();
    host.submit(primary);
    if (index % 4 == 3) host.vulkan.execute_submissions();
  });
  CHECK(get_gpu_history(profiler, "Static") == expected);
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("discarded and late buffers neither delay results nor fill the pool") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(profiler, GENERATE(false, true));
  const nvprof::VulkanBufferInfo info{graphics, GENERATE(false, true)};
  Recording late;
  std::size_t steady_query_count = 0;
  int frames_behind = 0;
  run_frames(profiler, 10000, [&](int index) {
    const Recording recording = host.record_buffer("Pass", 2, 1, info);
    if (index % 10 != 9) host.submit(recording);
    if (index == 9950) late = host.record_buffer("Late", 7, 1, info);
    if (index == 9970) host.submit(late);
    if (index == 1000) steady_query_count = host.vulkan.query_count;
    if (index % 100 == 5 &&
        get_gpu_timing(profiler, "Pass").last_frame + 1 != profiler.frame_index())
      ++frames_behind;
    host.vulkan.execute_submissions();
  });
  CHECK(frames_behind == 0);
  CHECK(host.vulkan.query_count == steady_query_count);
  CHECK(get_gpu_timing(profiler, "Pass").min_ms == 2);
  CHECK(get_gpu_timing(profiler, "Pass").max_ms == 2);
  CHECK(get_gpu_history(profiler, "Late") == History{{9970, 7}});
  CHECK(has_only_problem(profiler, Problem::gpu_abandoned, 1000));
}

TEST_CASE("a reported submission that never executes is counted as lost") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(profiler, GENERATE(false, true));
  const nvprof::VulkanBufferInfo info{graphics, GENERATE(false, true)};
  run_frames(profiler, 100, [&](int index) {
    const Recording recording = host.record_buffer("Pass", 2, 1, info);
    if (index != 5) host.vulkan.submit(*recording.buffer);
    host.provider.submitted(host.vulkan.get_queue(graphics), recording.timed);
    host.vulkan.execute_submissions();
  });
  History expected = make_constant_history(100, 2);
  expected.erase(5);
  CHECK(get_gpu_history(profiler, "Pass") == expected);
  CHECK(has_only_problem(profiler, Problem::gpu_lost, 1));
}

TEST_CASE("missing and misordered calls are counted as misuse") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(profiler, true);
  run_frame(profiler, [&] {
    Recording unended = host.begin();
    unended.add_scope("Unended", 1);
    host.submit(unended);
    Recording ended = host.record_buffer("Pass", 1);
    ended.add_scope("After the end", 1);
    host.submit(ended);
    static_cast<void>(host.provider.begin(VK_NULL_HANDLE));
  });
  host.wait_and_poll(profiler);
  CHECK(get_problem_count(profiler, Problem::gpu_misuse) == 3);
  CHECK_FALSE(get_section(profiler, "Unended").gpu);
  CHECK(get_gpu_timing(profiler, "Pass").last_ms == 1);
}

TEST_CASE("end closes the spans of scopes that are still open") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(profiler, GENERATE(false, true));
  run_frames(profiler, 3, [&](int) {
    Recording recording = host.begin();
    NVPROF_VK_SCOPE(recording.timed, "Frame");
    recording.add_scope("Pass", 3);
    recording.end();
    host.submit(recording);
    host.wait_and_poll(profiler);
    recording = host.begin();
  });
  CHECK(get_gpu_history(profiler, "Frame") == make_constant_history(3, 3));
  CHECK(format_problems(profiler) == "");
}

TEST_CASE("a single-shot buffer is timed outside any frame") {
  nvprof::Profiler profiler(make_config());
  FakeHost host(profiler, GENERATE(false, true));
  for (int run = 1; run <= 100; ++run) {
    Recording recording = host.begin({graphics, true});
    {
      NVPROF_VK_SCOPE_ONCE(recording.timed, "Bake");
      recording.add_scopes(3, "Probe", run);
    }
    recording.end();
    host.submit(recording);
    host.wait_and_poll(profiler);
    REQUIRE(get_gpu_timing(profiler, "Bake").last_ms == Approx(3 * run));
    REQUIRE(get_gpu_timing(profiler, "Bake/Probe").last_ms == Approx(3 * run));
  }
  CHECK(format_problems(profiler) == "");
}
