// This program has no CUPTI loaded, so the driver's version decides which one is selected.
#include <unistd.h>

#include <filesystem>

#include <nvprof/cuda_tasks.hpp>

#include "fixture.hpp"

TEST_CASE_METHOD(test::CudaFixture, "the latest CUPTI that the driver supports is selected") {
  // Each of the two stand-ins lacks another function, so the error shows which was loaded.
  namespace fs = std::filesystem;
  const fs::path directory =
      fs::temp_directory_path() / ("nvprof-cupti-" + std::to_string(getpid()));
  fs::create_directory(directory);
  fs::create_symlink(OLD_LIBRARY, directory / "libcupti.so.12");
  fs::create_symlink(SMALL_LIBRARY, directory / "libcupti.so.13");
  const auto [driver_version, missing_function] =
      GENERATE(std::pair{12090, "cuptiGetResultString"}, std::pair{13000, "cuptiGetVersion"});
  fake::set_version(driver_version);
  nvprof::CudaTasks tasks;
  const nvprof::Error error = tasks.init(profiler, {.cupti_library = directory.c_str()});
  fs::remove_all(directory);
  CHECK(test::contains(error.message(), missing_function));
}
