// Tests how vendor libraries are loaded. It needs no CUDA toolkit.
#include <nvprof/cuda.hpp>

#include "../../backends/common/cupti_library.hpp"
#include "support/test.hpp"

using namespace test;
using nvprof::detail::DynamicLibrary;

TEST_CASE("a library returns the first listed function that it exports and may be unloaded twice") {
  DynamicLibrary library("Test");
  REQUIRE_FALSE(library.load(SMALL_LIBRARY));
  int (*twice)(int) = nullptr;
  int (*absent)(int) = nullptr;
  library.require({"twice_v2", "twice"}, twice);
  CHECK_FALSE(library.find({"absent"}, absent));
  REQUIRE_FALSE(library.finish());
  CHECK(twice(21) == 42);
  CHECK(DynamicLibrary::is_in_process(SMALL_LIBRARY));
  library.unload();
  library.unload();
  CHECK_FALSE(DynamicLibrary::is_in_process(SMALL_LIBRARY));
}

TEST_CASE("a failure names what is missing and leaves nothing loaded") {
  DynamicLibrary library("Test");
  void (*function)() = nullptr;
  CHECK(contains(library.load(nullptr).message(), "no library"));
  CHECK(contains(library.load("/no/such/file").message(), "Test: cannot load /no/such/file"));
  library.require({"twice"}, function);
  CHECK(contains(library.finish().message(), "/no/such/file"));

  REQUIRE_FALSE(library.load(SMALL_LIBRARY));
  library.require({"first"}, function);
  library.require({"second"}, function);
  CHECK(library.finish().message() == std::string("Test: missing entry point first"));
  CHECK_FALSE(DynamicLibrary::is_in_process(SMALL_LIBRARY));
}

TEST_CASE("a library is found by its file or in a directory under any of its names") {
  const std::string path = SMALL_LIBRARY;
  const std::string directory = path.substr(0, path.rfind('/'));
  const std::string name = path.substr(directory.size() + 1);
  DynamicLibrary library("Test");
  CHECK_FALSE(library.load(path.c_str(), {"absent"}));
  CHECK_FALSE(library.load(directory.c_str(), {"absent", name.c_str()}));
  CHECK(DynamicLibrary::is_in_process(SMALL_LIBRARY));
  CHECK(contains(library.load(directory.c_str(), {"absent", "other"}).message(),
                 directory + "/absent"));
  CHECK(contains(library.finish().message(), directory + "/absent"));
  CHECK(contains(library.load(nullptr, {"absent"}).message(), "cannot load absent"));
  CHECK_FALSE(DynamicLibrary::is_in_process(SMALL_LIBRARY));
}

TEST_CASE("a version outside the known ones is named and leaves nothing loaded") {
  const auto check_version = [](nvprof::detail::LibraryVersion found) {
    DynamicLibrary library("Test");
    REQUIRE_FALSE(library.load(SMALL_LIBRARY));
    library.require_version(found, {3, 12}, 4);
    CHECK(DynamicLibrary::is_in_process(SMALL_LIBRARY) == !library.finish());
    return std::string(library.finish().message());
  };
  CHECK(check_version({3, 9}) == "Test: version 3.9 is too old; 3.12 or later is needed");
  CHECK(check_version({3, 12}).empty());
  CHECK(check_version({4, 0}).empty());
  CHECK(check_version({5, 0}) == "Test: version 5.0 is too new; the last known is 4.x");
}

TEST_CASE("CUPTI's API versions map to toolkit versions") {
  const auto [api, toolkit] =
      GENERATE(std::pair{18U, 1108U}, std::pair{19U, 1200U}, std::pair{24U, 1206U},
               std::pair{28U, 1209U}, std::pair{130001U, 1300U}, std::pair{130100U, 1301U});
  const auto version = nvprof::detail::get_cupti_toolkit_version(api);
  CHECK(version.major * 100 + version.minor == toolkit);

  nvprof::detail::CuptiLibrary cupti;
  CHECK(cupti.open(SMALL_LIBRARY, {12, 0}).message() ==
        std::string("CUPTI: missing entry point cuptiGetVersion"));
  CHECK_FALSE(DynamicLibrary::is_in_process(SMALL_LIBRARY));
}

TEST_CASE("a driver or a CUPTI from before CUDA 12 is rejected by its version") {
  nvprof::Profiler profiler(make_config());
  nvprof::CudaProvider provider;
  CHECK(contains(provider.init(profiler, {OLD_LIBRARY}).message(), "version 11.8 is too old"));
  nvprof::detail::CuptiLibrary cupti;
  CHECK(contains(cupti.open(OLD_LIBRARY, {12, 0}).message(), "version 11.8 is too old"));
  CHECK_FALSE(DynamicLibrary::is_in_process(OLD_LIBRARY));
}

TEST_CASE("without a usable driver scopes time the CPU and the overlay says why") {
  const auto [file, reason] =
      GENERATE(std::pair{"/no/such/driver", "cannot load /no/such/driver"},
               std::pair<const char*, const char*>{SMALL_LIBRARY, "cuInit"});
  nvprof::Profiler profiler(make_config());
  nvprof::CudaProvider provider;
  CHECK(contains(provider.init(profiler, {file}).message(), reason));
  CHECK_FALSE(DynamicLibrary::is_in_process(SMALL_LIBRARY));
  CHECK(provider.name_stream(nullptr, "main"));
  run_frame(profiler, [&] {
    NVPROF_CUDA_SCOPE(provider, nullptr, "Work");
    advance_clock(2);
  });
  CHECK(get_cpu_timing(profiler, "Work").last_ms == 2);
  CHECK_FALSE(get_section(profiler, "Work").gpu);
  CHECK(contains(profiler.overlay(), "GPU times unavailable: CUDA: "));
  CHECK(profiler.diagnostics().total() ==
        get_problem_count(profiler, nvprof::Problem::gpu_unavailable));
}
