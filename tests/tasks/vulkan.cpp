// Linked submits on a real driver, with validation.
#include <chrono>

#include "fixture.hpp"
#include "support/drivers.hpp"
#include "support/vulkan_context.hpp"

using namespace test;
using example::check;
using example::VulkanContext;

namespace {

struct Submitter {
  explicit Submitter(bool linked = true)
      : context(create_context_or_skip<VulkanContext>(example::VulkanOptions{
            .api_version = VK_API_VERSION_1_2, .optional_features = true, .validate = true})),
        scratch(context->create_buffer(1 << 24, VK_BUFFER_USAGE_TRANSFER_DST_BIT).handle) {
    nvprof::VulkanConfig config = context->get_provider_config();
    config.link_submits = linked;
    REQUIRE_FALSE(provider.init(profiler, config));
  }

  ~Submitter() {
    vkDeviceWaitIdle(context->device);
    provider.shutdown();
    context->destroy();
    CHECK(context->messages() == "");
  }

  struct RecordedBuffer {
    VkCommandBuffer buffer;
    nvprof::VulkanCommands timed;
  };

  /// Records `fill_count` fills in a scope called `name`, or an empty buffer if `name` is null.
  RecordedBuffer record_buffer(const char* name, int fill_count) {
    RecordedBuffer recording{context->create_command_buffer(), {}};
    VulkanContext::begin(recording.buffer, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    recording.timed = provider.begin(recording.buffer);
    if (name != nullptr) {
      NVPROF_VK_SCOPE_DYNAMIC(recording.timed, name);
      for (int fill = 0; fill < fill_count; ++fill) {
        VulkanContext::record_full_barrier(recording.buffer);
        vkCmdFillBuffer(recording.buffer, scratch, 0, VK_WHOLE_SIZE, 7);
      }
      VulkanContext::record_full_barrier(recording.buffer);
    }
    recording.timed.end();
    check(vkEndCommandBuffer(recording.buffer), "vkEndCommandBuffer");
    return recording;
  }

  void submit(const char* section_name, const RecordedBuffer& recorded,
              const nvprof::VulkanSubmitInfo& info = {}) {
    NVPROF_SCOPE_DYNAMIC(section_name);
    context->submit(recorded.buffer);
    provider.submitted(context->queue, recorded.timed, info);
  }

  void wait_idle() const { check(vkQueueWaitIdle(context->queue), "vkQueueWaitIdle"); }

  nvprof::Profiler profiler;
  std::unique_ptr<VulkanContext> context;
  nvprof::VulkanProvider provider;
  VkBuffer scratch;
};

}  // namespace

TEST_CASE_METHOD(Submitter, "each submit is a task under the section that submitted it") {
  const RecordedBuffer heavy = record_buffer("Heavy", 4);
  const RecordedBuffer light = record_buffer("Light", 1);
  const RecordedBuffer untimed = record_buffer(nullptr, 0);
  run_frames(profiler, 5, [&](int /*index*/) {
    submit("First", heavy);
    submit("Second", light, {"Post"});
    submit("Second", light, {"Post"});
    submit("Third", untimed);
    wait_idle();
  });
  CHECK(get_gpu_history(profiler, "First/Command buffer").size() == 5);
  CHECK(get_gpu_history(profiler, "First/Command buffer") == get_gpu_history(profiler, "Heavy"));
  CHECK(get_gpu_history(profiler, "Second/Post") == get_gpu_history(profiler, "Light"));
  CHECK(get_last_count(profiler, "Second/Post", "tasks") == 2);
  CHECK(get_section(profiler, "Second/Post").gpu_queue.name == "graphics submits");
  CHECK_FALSE(profiler.find("Third/Command buffer"));

  // The queue of tasks shows the same work again, so the verdict does not add it to the GPU time.
  const auto queues = profiler.snapshot().gpu_queues;
  REQUIRE(queues.size() == 2);
  CHECK(queues[0].stats.covered->mean_ms == Approx(queues[1].stats.covered->mean_ms));
  CHECK(*profiler.verdict().gpu_ms == Approx(queues[0].stats.covered->p50_ms));
  CHECK(format_problems(profiler) == "");
}

TEST_CASE_METHOD(Submitter, "a submit that waits for an event shows as queued, on its own frame") {
  const RecordedBuffer work = record_buffer("Work", 1);
  const auto info =
      example::make_vulkan_struct<VkEventCreateInfo>(VK_STRUCTURE_TYPE_EVENT_CREATE_INFO);
  VkEvent event = VK_NULL_HANDLE;
  check(vkCreateEvent(context->device, &info, nullptr, &event), "vkCreateEvent");
  VkCommandBuffer waiting = context->create_command_buffer();
  VulkanContext::begin(waiting, 0);
  vkCmdWaitEvents(waiting, 1, &event, VK_PIPELINE_STAGE_HOST_BIT,
                  VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, nullptr, 0, nullptr, 0, nullptr);
  check(vkEndCommandBuffer(waiting), "vkEndCommandBuffer");

  using Clock = std::chrono::steady_clock;
  const Clock::time_point start_time = Clock::now();
  run_frame(profiler, [&] {
    context->submit(waiting);
    submit("Render", work);
  });
  const Clock::time_point submit_time = Clock::now();
  while (Clock::now() - submit_time < std::chrono::milliseconds(30)) profiler.poll_gpu();
  run_frame(profiler, [] {});
  CHECK_FALSE(profiler.find("Render/Command buffer"));
  check(vkSetEvent(context->device, event), "vkSetEvent");
  wait_idle();
  const std::chrono::duration<double, std::nano> elapsed = Clock::now() - start_time;
  profiler.poll_gpu();
  vkDestroyEvent(context->device, event, nullptr);

  CHECK(get_gpu_timing(profiler, "Render/Command buffer").last_frame == 0);
  CHECK(get_last_count(profiler, "Render/Command buffer", "queued") > 29e6);
  CHECK(get_last_count(profiler, "Render/Command buffer", "queued") < elapsed.count());
}

TEST_CASE_METHOD(Submitter, "a queue's long name is truncated between characters") {
  const std::string start(54, 'q');
  REQUIRE_FALSE(provider.name_queue(context->queue, context->get_provider_config().queue_family,
                                    (start + "\xC3\xA9").c_str()));
  const RecordedBuffer work = record_buffer("Work", 1);
  run_frame(profiler, [&] {
    submit("Render", work);
    wait_idle();
  });
  CHECK(get_section(profiler, "Render/Command buffer").gpu_queue.name == start + " submits");
}

TEST_CASE("submits are not linked unless link_submits is set") {
  Submitter host(false);
  const Submitter::RecordedBuffer work = host.record_buffer("Work", 1);
  run_frame(host.profiler, [&] {
    host.submit("Render", work);
    host.wait_idle();
  });
  CHECK(get_gpu_timing(host.profiler, "Work").samples == 1);
  CHECK_FALSE(host.profiler.find("Render/Command buffer"));
}
