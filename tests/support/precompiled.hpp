// The third-party headers that most tests include. They are precompiled once.
#pragma once

// scripts/run-clang-tidy also uses this header for files that are not tests, without CATCH_MAJOR.
#if CATCH_MAJOR == 2
#include <catch2/catch.hpp>
#elif CATCH_MAJOR >= 3
#include <catch2/catch_test_macros.hpp>
#endif

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <deque>
#include <filesystem>
#include <format>
#include <fstream>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <ranges>
#include <set>
#include <span>
#include <string>
#include <thread>
#include <vector>
