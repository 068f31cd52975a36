// Tests where the Vulkan layer adds timestamps. The fake device has queue families that lavapipe
// does not.
#include "run/agents/vulkan/command_buffer_registry.hpp"

#include <array>
#include <deque>
#include <random>

#include "gpu/results.hpp"
#include "run/agents/runtime/agent.hpp"
#include "vulkan/fake_vulkan.hpp"

void nvprof::agent::report_limitation(Api /*api*/, const char* /*reason*/) noexcept {}

namespace {

using nvprof::layer::Recording;
using nvprof::layer::SuspensionFlags;
using test::CommandBuffer;

constexpr VkCommandBufferUsageFlags one_time = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;

/// Simulates an application together with the layer's hooks. The destructor checks that no Vulkan
/// rule was violated and no object leaked.
struct FakeApplication {
  struct Buffer : CommandBuffer {
    std::shared_ptr<Recording> layer_recording;
  };

  explicit FakeApplication(bool host_reset, bool may_suspend = true) : vulkan(host_reset) {
    const VkQueueFlags graphics_and_compute = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    nvprof::VulkanConfig config = vulkan.get_config();
    config.debug_labels = false;
    registry.start(profiler, config,
                   {.families = {{graphics_and_compute, 1},
                                 {VK_QUEUE_COMPUTE_BIT, 2},
                                 {VK_QUEUE_TRANSFER_BIT, 1},
                                 {graphics_and_compute, 1}},
                    .host_reset = host_reset,
                    .may_suspend = may_suspend});
    profiler.begin_frame();
  }

  ~FakeApplication() {
    vulkan.execute_submissions();
    buffers.clear();
    registry.stop();
    CHECK(vulkan.rule_violations == "");
    CHECK(vulkan.live_object_count == 0);
  }

  /// Allocates a command buffer from a new pool for `family`, and begins it with `usage`.
  Buffer& begin(test::Family family, VkCommandBufferUsageFlags usage = 0,
                VkCommandPoolCreateFlags pool_flags = 0, bool secondary = false) {
    Buffer& buffer = buffers.emplace_back(Buffer{{vulkan, family}, nullptr});
    auto* pool = reinterpret_cast<VkCommandPool>(&buffer);
    VkCommandBuffer handle = buffer.get_handle();
    registry.add_pool(pool, {{}, nullptr, pool_flags, family});
    const auto level =
        secondary ? VK_COMMAND_BUFFER_LEVEL_SECONDARY : VK_COMMAND_BUFFER_LEVEL_PRIMARY;
    registry.add_buffers({{}, nullptr, pool, level, 1}, &handle);
    registry.begin_recording(handle, {{}, nullptr, usage, nullptr});
    buffer.layer_recording = registry.find_recording(handle);
    return buffer;
  }

  void record_labeled_work(Buffer& buffer, const char* label) {
    buffer.layer_recording->begin_label(label);
    registry.before_work(buffer.get_handle());
    buffer.add_work(1);
    buffer.layer_recording->end_label();
  }

  static void end(Buffer& buffer) {
    buffer.layer_recording->end();
    buffer.recording = false;
  }

  void submit(Buffer& buffer) {
    vulkan.submit(buffer);
    buffer.layer_recording->on_submitted(vulkan.get_queue(buffer.family));
  }

  void end_frame() {
    vulkan.execute_submissions();
    profiler.next_frame();
  }

  nvprof::Profiler profiler{test::make_config()};
  test::FakeVulkan vulkan;
  nvprof::layer::CommandBufferRegistry registry;
  std::deque<Buffer> buffers;
};

/// Records a random valid batch, and checks that the layer adds no command where Vulkan forbids it.
class RandomBatch {
 public:
  RandomBatch(FakeApplication& application, std::uint32_t seed)
      : application_(application), random_(seed) {
    do {
      buffer_ = buffers.emplace_back(&application.begin(test::graphics));
      for (std::uint32_t steps = get_random_below(8); steps != 0; --steps)
        get_random_below(2) == 0 ? record_random_label() : record_random_work();
      call_checked_hook([&] { FakeApplication::end(*buffer_); });
    } while (suspended_ || get_random_below(3) != 0);
  }

  std::vector<FakeApplication::Buffer*> buffers;
  double work_ms = 0;

 private:
  std::uint32_t get_random_below(std::uint32_t limit) {
    return static_cast<std::uint32_t>(random_() % limit);
  }

  template <class Hook>
  void call_checked_hook(Hook call) {
    const std::size_t previous_count = buffer_->commands.size() + buffer_->barrier_count;
    call();
    if (suspended_ || accepts_only_secondaries_) {
      CHECK(buffer_->commands.size() + buffer_->barrier_count == previous_count);
    }
  }

  void record_random_label() {
    call_checked_hook([&] {
      get_random_below(2) == 0 ? buffer_->layer_recording->begin_label("L")
                               : buffer_->layer_recording->end_label();
    });
  }

  void record_random_work() {
    if (suspended_ || get_random_below(2) == 0) {
      record_rendering({.resumes = suspended_, .suspends = get_random_below(2) == 0});
    } else {
      application_.registry.before_work(buffer_->get_handle());
      buffer_->add_work(1);
    }
    ++work_ms;
  }

  void record_rendering(SuspensionFlags suspension) {
    const std::uint32_t views = get_random_below(4);
    call_checked_hook(
        [&] { buffer_->layer_recording->before_pass(suspension, {(1U << views) - 1}); });
    suspended_ = suspended_ || suspension.suspends;
    accepts_only_secondaries_ = get_random_below(3) == 0;
    buffer_->layer_recording->enter_subpass(!accepts_only_secondaries_);
    buffer_->in_render_pass = true;
    buffer_->views = std::max(views, 1U);
    for (std::uint32_t labels = get_random_below(4); labels != 0; --labels) record_random_label();
    buffer_->add_work(1);
    buffer_->in_render_pass = accepts_only_secondaries_ = false;
    buffer_->views = 1;
    suspended_ = suspension.suspends;
    call_checked_hook([&] { buffer_->layer_recording->after_pass(); });
  }

  FakeApplication& application_;
  std::mt19937 random_;
  FakeApplication::Buffer* buffer_ = nullptr;
  bool suspended_ = false;
  bool accepts_only_secondaries_ = false;
};

}  // namespace

TEST_CASE("any valid batch stays valid and all of its work is timed once") {
  const bool host_reset = GENERATE(false, true);
  for (std::uint32_t seed = 0; seed < 150; ++seed) {
    INFO("seed " << seed);
    FakeApplication application(host_reset);
    const RandomBatch batch(application, seed);
    for (int frame = 0; frame < 3; ++frame) {
      for (FakeApplication::Buffer* buffer : batch.buffers) application.submit(*buffer);
      application.end_frame();
    }
    for (std::uint64_t frame = 0; frame < 3; ++frame) {
      CHECK(test::get_gpu_history(application.profiler, "Submit")[frame] +
                test::get_gpu_history(application.profiler, "Suspended rendering")[frame] ==
            batch.work_ms);
    }
    CHECK(test::format_problems(application.profiler) == "");
  }
}

TEST_CASE("no command is added to a buffer that cannot have timestamps") {
  FakeApplication application(true, GENERATE(false, true));
  for (FakeApplication::Buffer* buffer :
       {&application.begin(test::graphics, one_time, VK_COMMAND_POOL_CREATE_PROTECTED_BIT),
        &application.begin(test::untimed, one_time), &application.begin(test::transfer),
        &application.begin(test::transfer, one_time, 0, true),
        &application.begin(test::compute, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT)}) {
    application.record_labeled_work(*buffer, "Copy");
    FakeApplication::end(*buffer);
    CHECK(buffer->commands.size() + buffer->barrier_count == 1);
  }
}

TEST_CASE("a transfer-only buffer that is submitted once is timed") {
  FakeApplication application(true);
  FakeApplication::Buffer& buffer = application.begin(test::transfer, one_time);
  application.record_labeled_work(buffer, "Copy");
  FakeApplication::end(buffer);
  application.submit(buffer);
  application.end_frame();
  CHECK(test::get_gpu_history(application.profiler, "Submit/Copy") == test::History{{0, 1}});
}

TEST_CASE("an untimed primary buffer still resets the queries of its secondary ones") {
  FakeApplication application(true, false);
  FakeApplication::Buffer& secondary = application.begin(test::compute, 0, 0, true);
  application.record_labeled_work(secondary, "Inner");
  FakeApplication::end(secondary);
  FakeApplication::Buffer& primary =
      application.begin(test::compute, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
  primary.layer_recording->before_secondaries(
      std::array<const Recording*, 1>{secondary.layer_recording.get()});
  primary.execute(secondary);
  primary.layer_recording->after_secondaries();
  FakeApplication::end(primary);
  for (int frame = 0; frame < 2; ++frame) {
    application.submit(primary);
    application.end_frame();
  }
  CHECK(test::get_gpu_history(application.profiler, "Secondary buffers/Inner") ==
        test::History{{0, 1}, {1, 1}});
}

TEST_CASE("no command is added between suspension and resumption in secondary buffers") {
  FakeApplication application(true);
  std::vector<FakeApplication::Buffer*> primary;
  for (const SuspensionFlags suspension :
       {SuspensionFlags{.suspends = true}, SuspensionFlags{.resumes = true}}) {
    FakeApplication::Buffer& secondary = application.begin(test::graphics, 0, 0, true);
    secondary.layer_recording->before_pass(suspension, {});
    secondary.add_work(1);
    secondary.layer_recording->after_pass();
    FakeApplication::end(secondary);
    primary.push_back(&application.begin(test::graphics));
    primary.back()->layer_recording->before_secondaries(
        std::array<const Recording*, 1>{secondary.layer_recording.get()});
    primary.back()->execute(secondary);
    primary.back()->layer_recording->after_secondaries();
    FakeApplication::end(*primary.back());
    application.submit(*primary.back());
  }
  application.end_frame();
  CHECK(primary[0]->commands.back().kind == test::Command::Kind::work);
  CHECK(primary[1]->commands.front().kind == test::Command::Kind::work);
  CHECK(test::get_gpu_history(application.profiler, "Suspended rendering") ==
        test::History{{0, 2}});
}
