// Options and results of captures. See docs/captures.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nvprof/error.hpp"

NVPROF_BEGIN_NAMESPACE

/// Gives the version of the file format that this library writes.
constexpr std::uint32_t capture_format_version = 1;

/// Configures a capture. The delay and the limits take effect at a frame boundary, so that only
/// complete frames are captured.
struct CaptureOptions {
  bool start_paused = false;
  double delay_seconds = 0;
  /// Stops the capture after this much time, excluding pauses.
  std::optional<double> duration_seconds;
  /// Stops the capture after this many captured frames.
  std::optional<std::uint64_t> frames;

  /// Restricts the capture to these section paths, such as "Render/Shadows", and their descendants.
  /// Empty selects all sections. Frames, counters and queue items are always written.
  std::vector<std::string> only;
  /// Excludes these section paths and their descendants.
  std::vector<std::string> except;

  /// Sets how often the file is flushed, from 1 to 60,000. Flushed events survive a crash.
  std::uint32_t flush_interval_ms = 100;

  /// Caps the buffer of unwritten events, which take 32 bytes each; the minimum is 1 MiB. It is
  /// allocated on demand, in addition to `Config::max_memory_bytes`. While the flight recorder
  /// runs, its buffer is used instead.
  std::size_t buffer_bytes = std::size_t{64} << 20U;
};

/// Configures the flight recorder.
struct FlightRecorderOptions {
  /// Sets the length of a saved recording, provided that `buffer_bytes` holds that much.
  double seconds = 5;
  std::size_t buffer_bytes = std::size_t{64} << 20U;

  /// Saves the time around each hitch as `<prefix><frame>.json`, unless it is empty.
  std::string hitch_path_prefix;
  /// Limits the number of files that are saved for hitches.
  std::uint32_t max_hitch_saves = 10;
};

/// Names the stages of a capture.
enum class CaptureState : std::uint8_t { none, delayed, running, paused, finishing, finished };

/// Describes the progress of the capture and the flight recorder.
struct CaptureStatus {
  CaptureState state = CaptureState::none;
  std::uint64_t frames = 0;  ///< Captured so far.
  std::uint64_t bytes_written = 0;
  /// Counts the events that did not fit in the buffer. Their frames are marked as partial.
  std::uint64_t dropped_events = 0;
  Error error;  ///< Why writing stopped. The data written before it is readable.

  bool flight_recording = false;
  bool saving_flight = false;
  std::uint32_t flights_saved = 0;
  Error flight_error;
};

NVPROF_END_NAMESPACE
