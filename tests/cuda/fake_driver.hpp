// Controls the fake libcuda.so.1. It simulates streams on a clock that the tests advance, and
// records each call that violates a rule of cuda.h or has undefined behavior.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

struct CUctx_st;     // NOLINT(readability-identifier-naming)
struct CUstream_st;  // NOLINT(readability-identifier-naming)

namespace fake {

using Context = CUctx_st*;
using Stream = CUstream_st*;

/// Resets all state, including the calling thread's current context.
void reset();

/// Returns one line for each violated rule.
std::string get_violations();

/// Retains the primary context of `device` and makes it current.
Context use_primary(int device = 0);
/// Creates a context and makes it current. It may get a destroyed one's handle if `reuses_handle`.
Context create_context(int device = 0, bool reuses_handle = true);
/// Destroys `context`. For a primary context this corresponds to cudaDeviceReset.
void destroy(Context context);
void make_current(Context context);
Context get_current_context();
/// Returns the depth of the thread's context stack and its capture mode, as text.
std::string format_thread_state();

/// Creates a stream in the current context.
Stream create_stream(bool is_blocking = false, bool reuses_handle = true);
/// Creates a stream in a new green context of the current primary context, which stays current.
Stream create_green_stream();
void destroy(Stream stream);
Stream get_legacy_stream();
Stream get_per_thread_stream();

/// Queues or captures a kernel that runs for `ms`.
void launch(Stream stream, double ms);
/// Begins a capture in global mode.
void begin_capture(Stream stream);
/// Returns the duration of the captured graph in milliseconds, or -1 if it was invalidated.
double end_capture(Stream stream);

std::uint64_t get_time_ns();
/// Advances the GPU's clock by `ms`.
void run_for(double ms);
/// Advances the GPU's clock until all work has finished.
void finish_work();
/// Makes the GPU's clock also advance by itself, `rate` times as fast as the CPU's.
void follow_cpu_clock(double rate = 1);
/// Makes events complete at least `ms` after they are recorded.
void set_latency(double ms);
/// Makes an event wait for the earlier work of all streams of its priority, as it does when they
/// share a hardware queue. It takes effect only on streams that have run no work.
void share_hardware_queues();

/// Sets the driver's version. With zero it behaves like the toolkit's stub.
void set_version(int version);
void fail_init();
/// Simulates a kernel fault. Every later call that concerns `context` returns its error.
void inject_fault(Context context);
/// Shuts the driver down, as happens at exit.
void deinitialize();
void limit_events(std::size_t count);
void fail_next_record();

std::size_t get_live_event_count();
std::size_t get_live_stream_count();
std::size_t get_record_count();
/// Returns how often the context of a stream has been queried.
std::size_t get_context_query_count();
int get_primary_reference_count(int device = 0);

}  // namespace fake
