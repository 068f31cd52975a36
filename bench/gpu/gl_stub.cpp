// Measures the GL provider on a stub driver, which does no work and has each result ready at once.
#include <algorithm>
#include <map>
#include <string>

#include <nvprof/gl.hpp>

#include "workload.hpp"

namespace {

const char* gl_stub_version = "";

void* find_gl_stub(const char* name) {
  const auto erase_type = [](auto function) { return reinterpret_cast<void*>(+function); };
  constexpr unsigned query_counter_bits = 0x8864;
  static std::uint64_t ticks = 0;
  static unsigned active[16];
  static const std::map<std::string, void*> functions = {
      {"glGetString", erase_type([](unsigned) { return gl_stub_version; })},
      {"glGetIntegerv", erase_type([](unsigned, int* value) { *value = 0; })},
      {"glGetInteger64v", erase_type([](unsigned, std::uint64_t* value) { *value = ticks; })},
      {"glGetQueryiv", erase_type([](unsigned target, unsigned state, int* value) {
         *value = state == query_counter_bits ? 64 : static_cast<int>(active[target % 16]);
       })},
      {"glBeginQuery",
       erase_type([](unsigned target, unsigned query) { active[target % 16] = query; })},
      {"glEndQuery", erase_type([](unsigned target) { active[target % 16] = 0; })},
      {"glBindBuffer", erase_type([](unsigned, unsigned) {})},
      {"glGenQueries",
       erase_type([](int count, unsigned* names) { std::fill_n(names, count, 1); })},
      {"glDeleteQueries", erase_type([](int, const unsigned*) {})},
      {"glQueryCounter", erase_type([](unsigned, unsigned) {})},
      {"glGetQueryObjectuiv", erase_type([](unsigned, unsigned, unsigned* ready) { *ready = 1; })},
      {"glGetQueryObjectui64v",
       erase_type([](unsigned, unsigned, std::uint64_t* value) { *value = ++ticks; })}};
  return functions.contains(name) ? functions.at(name) : nullptr;
}

template <bool Counted>
void gl_stubbed(benchmark::State& state) {
  static int context = 0;
  gl_stub_version = Counted ? "4.6" : "3.3";
  nvprof::Profiler profiler;
  nvprof::GlProvider provider;
  if (provider.init(profiler, {find_gl_stub, +[] { return &context; }}))
    return bench::fail(state, "no provider");
  if (Counted && !bench::select_statistics(state, profiler, provider.counters())) return;
  bench::run_frames(state, profiler,
                    [&] { return bench::record_gpu_scopes(provider.writer(), state.range(0)); });
  bench::check_gpu_results(state, profiler, Counted);
}

BENCHMARK_TEMPLATE(gl_stubbed, false)
    ->Name("gpu/gl_stubbed")
    ->RangeMultiplier(10)
    ->Range(10, 10000);
BENCHMARK_TEMPLATE(gl_stubbed, true)->Name("gpu/gl_stubbed_counted")->Arg(10)->Arg(1000);

}  // namespace
