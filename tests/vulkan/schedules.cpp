// Random recording, submitting, discarding and GPU progress, checked against a model that sums the
// work.
#include <random>

#include "vulkan/fake_host.hpp"

using namespace test;

namespace {

class RandomHost {
 public:
  /// With `overlaps_executions`, a buffer may be submitted again before its last execution has
  /// finished.
  RandomHost(unsigned seed, bool overlaps_executions)
      : host_(profiler, seed % 2 == 0), random_(seed), overlaps_executions_(overlaps_executions) {
    host_.vulkan.reverses_copies = overlaps_executions && seed % 4 < 2;
  }

  void run_random_frame() {
    run_frame(profiler, [&] {
      for (std::size_t actions = get_random_below(12); actions != 0; --actions) run_random_action();
    });
  }

  void finish() {
    while (!buffers_.empty()) destroy_buffer(0);
    host_.wait_and_poll(profiler);
  }

  nvprof::Profiler profiler{make_config(256)};
  std::map<std::string, History> expected;
  std::uint64_t discarded = 0;

 private:
  struct Buffer {
    Recording recording;
    bool one_time = false;
    std::vector<std::string> sections{};  ///< The section of each work command.
    std::size_t submissions = 0;
  };

  std::size_t get_random_below(std::size_t limit) { return random_() % limit; }

  void add_random_scopes(Buffer& buffer) {
    Recording& recording = buffer.recording;
    const std::string name =
        std::to_string(recording.buffer->family) + static_cast<char>('a' + get_random_below(3));
    const bool multiview = recording.buffer->family == graphics && get_random_below(4) == 0;
    recording.timed.set_view_mask(multiview ? 0b1011 : 0);
    recording.buffer->views = multiview ? 3 : 1;
    const std::size_t scopes = get_random_below(8) == 0 ? 1 + get_random_below(70) : 1;
    recording.add_scopes(static_cast<int>(scopes), name, 0);
    buffer.sections.insert(buffer.sections.end(), scopes, name);
    recording.timed.set_view_mask(0);
    recording.buffer->views = 1;
  }

  void record_buffer() {
    const auto family = static_cast<Family>(get_random_below(host_.vulkan.host_reset ? 3 : 2));
    const bool one_time = family == transfer || get_random_below(2) == 0;
    Buffer buffer{host_.begin({family, one_time}), one_time};
    add_random_scopes(buffer);
    if (family == graphics && get_random_below(2) == 0) {
      if (!secondary_ || get_random_below(3) == 0) {
        const bool is_single_use = one_time && get_random_below(2) == 0;
        secondary_ = Buffer{host_.begin_secondary({graphics, is_single_use}), is_single_use};
        add_random_scopes(*secondary_);
        secondary_->recording.end();
      }
      buffer.recording.execute(secondary_->recording);
      buffer.sections.insert(buffer.sections.end(), secondary_->sections.begin(),
                             secondary_->sections.end());
      if (secondary_->one_time) secondary_.reset();
    }
    if (get_random_below(2) == 0) add_random_scopes(buffer);
    buffer.recording.end();
    buffers_.push_back(std::move(buffer));
  }

  void submit_buffer(std::size_t index) {
    Buffer& buffer = buffers_[index];
    const Family family = buffer.recording.buffer->family;
    if (buffer.submissions++ != 0 && !overlaps_executions_) execute_commands(family, unlimited);
    auto section = buffer.sections.begin();
    for (Command& command : buffer.recording.buffer->commands) {
      if (command.kind != Command::Kind::work) continue;
      const std::size_t ms = 1 + get_random_below(1000);
      command.count = ms * 1000000;
      expected[*section++][profiler.frame_index()] += static_cast<double>(ms);
    }
    host_.vulkan.submit(*buffer.recording.buffer);
    if (get_random_below(2) == 0)
      execute_commands(family,
                       get_random_below(40));  // The GPU may execute it before it is reported.
    host_.provider.submitted(host_.vulkan.get_queue(family), buffer.recording.timed);
    if (buffer.one_time) destroy_buffer(index);
  }

  void destroy_buffer(std::size_t index) {
    if (buffers_[index].submissions == 0) ++discarded;
    buffers_.erase(buffers_.begin() + static_cast<std::ptrdiff_t>(index));
  }

  void execute_commands(Family family, std::size_t commands) {
    for (; commands != 0 && host_.vulkan.execute_next_command(family); --commands) {
      if (get_random_below(16) == 0) profiler.poll_gpu();
    }
  }

  void run_random_action() {
    const std::size_t choice = get_random_below(10);
    if (buffers_.empty() || (choice < 3 && buffers_.size() < 6)) return record_buffer();
    if (choice < 6) return submit_buffer(get_random_below(buffers_.size()));
    if (choice < 7) return destroy_buffer(get_random_below(buffers_.size()));
    // The family is drawn first, so that all compilers produce the same schedule.
    const auto family = static_cast<Family>(get_random_below(3));
    execute_commands(family,
                     get_random_below(4) == 0 ? get_random_below(600) : get_random_below(20));
  }

  FakeHost host_;
  std::mt19937 random_;
  bool overlaps_executions_;
  std::vector<Buffer> buffers_;
  std::optional<Buffer> secondary_;
};

}  // namespace

TEST_CASE("random schedules lose nothing if a buffer finishes before it is submitted again") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    INFO("seed " << seed);
    RandomHost host(seed, false);
    for (int index = 0; index < 200; ++index) host.run_random_frame();
    host.finish();
    REQUIRE(has_only_problem(host.profiler, nvprof::Problem::gpu_abandoned, host.discarded));
    for (const auto& [name, history] : host.expected) {
      REQUIRE(get_gpu_history(host.profiler, name) == history);
    }
  }
}

TEST_CASE("random schedules with overlapping executions give correct times or count a loss") {
  std::size_t all_samples = 0;
  std::size_t all_missing = 0;
  for (unsigned seed = 100; seed < 140; ++seed) {
    INFO("seed " << seed);
    RandomHost host(seed, true);
    for (int index = 0; index < 200; ++index) host.run_random_frame();
    host.finish();
    std::size_t missing = 0;
    for (const auto& [name, history] : host.expected) {
      const History actual = get_gpu_history(host.profiler, name);
      REQUIRE(std::includes(history.begin(), history.end(), actual.begin(), actual.end()));
      missing += history.size() - actual.size();
      all_samples += history.size();
    }
    const std::uint64_t lost = get_problem_count(host.profiler, nvprof::Problem::gpu_lost);
    REQUIRE(missing <= lost);
    REQUIRE(host.profiler.diagnostics().total() == lost + host.discarded);
    all_missing += missing;
  }
  CHECK(all_missing > 0);
  CHECK(all_missing < all_samples / 4);
}
