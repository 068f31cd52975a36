#pragma once

#include <nvprof/gl.hpp>

#include "gpu/results.hpp"

namespace test {

/// Fakes a GL context for the cases that Mesa cannot produce. It fails the test if a call would
/// block, lose a result, raise a GL error or reach a context that is not current.
class FakeGl {
 public:
  FakeGl() { current = this; }
  ~FakeGl() {
    if (current == this) current = nullptr;
    CHECK(violated_rules_ == "");
  }

  static nvprof::GlLoader loader() {
    return {find_function, +[] { return current; }};
  }

  /// Records a scope called `name` whose GPU work takes `ms`.
  void record_pass(nvprof::GlProvider& provider, std::string_view name, double ms) {
    NVPROF_GL_SCOPE_DYNAMIC(provider, name);
    time_ns += static_cast<std::uint64_t>(std::llround(ms * 1e6));
  }

  /// Adds `units` to each active pipeline statistics query.
  void shade(std::uint64_t units) {
    for (const auto& [target, name] : active_queries_) queries_[name].value += units;
  }

  /// Completes all timestamps except the newest `pending_count`.
  void run(std::size_t pending_count = 0) {
    completed_count_ =
        std::max(completed_count_, timestamp_count - std::min(timestamp_count, pending_count));
  }

  std::size_t get_live_query_count() const { return queries_.size(); }

  static inline FakeGl* current = nullptr;

  std::string version = "4.6.0 Fake";
  std::vector<std::string> extensions;
  std::string missing_function;
  int counter_bits = 64;
  int statistics_bits = 64;
  bool disjoint = false;
  std::uint64_t time_ns = 1000;

  std::size_t call_count = 0;
  std::size_t timestamp_count = 0;
  std::size_t poll_count = 0;
  std::string groups;  ///< The debug groups so far, such as "Outer(Inner())".

 private:
  struct Query {
    std::size_t order = 0;  ///< The query is available once this many timestamps have completed.
    std::uint64_t value = 0;
    bool is_unread = false;
  };

  /// Counts a GL call and returns the context that receives it.
  static FakeGl& count_call() {
    if (current == nullptr) FAIL("a GL call was made with no context current");
    ++current->call_count;
    return *current;
  }

  bool is_es() const { return contains(version, "OpenGL ES"); }

  void check_rule(bool holds, const char* rule) {
    if (!holds && !contains(violated_rules_, rule)) violated_rules_.append(rule).append("\n");
  }

  Query& get_query(unsigned name) {
    check_rule(queries_.contains(name), "queries belong to the current context");
    return queries_[name];
  }

  int get_integer(unsigned name) {
    constexpr int group_stack_depth = 8;
    constexpr int message_length = 16;
    if (name == 0x821D) return static_cast<int>(extensions.size());
    if (name == 0x826C) return group_stack_depth;
    if (name == 0x9143) return message_length;
    if (name == 0x8FBB && is_es()) return std::exchange(disjoint, false) ? 1 : 0;
    check_rule(name == 0x9193 && version[0] == '4', "only state that the context has is read");
    return 0;
  }

  int get_query_state(unsigned target, unsigned name) {
    if (target == 0x8E28) return counter_bits;
    check_rule(version[0] == '4' || !extensions.empty(),
               "only targets that the context has are used");
    if (name == 0x8864) return statistics_bits;
    return active_queries_.contains(target) ? static_cast<int>(active_queries_[target]) : 0;
  }

  static void* find_function(const char* text) {
    const auto erase_type = [](auto function) { return reinterpret_cast<void*>(+function); };
    static unsigned last_name = 0;
    static const std::map<std::string, void*> functions = {
        {"glGetString", erase_type([](unsigned name) {
           FakeGl& gl = count_call();
           gl.all_extensions_.clear();
           for (const std::string& extension : gl.extensions) gl.all_extensions_ += extension + " ";
           return (name == 0x1F02 ? gl.version : gl.all_extensions_).c_str();
         })},
        {"glGetStringi", erase_type([](unsigned, unsigned index) {
           return count_call().extensions.at(index).c_str();
         })},
        {"glGetIntegerv",
         erase_type([](unsigned name, int* value) { *value = count_call().get_integer(name); })},
        {"glGetInteger64v",
         erase_type([](unsigned, std::uint64_t* value) { *value = count_call().time_ns; })},
        {"glGetQueryiv", erase_type([](unsigned target, unsigned name, int* value) {
           *value = count_call().get_query_state(target, name);
         })},
        {"glBeginQuery", erase_type([](unsigned target, unsigned name) {
           FakeGl& gl = count_call();
           gl.check_rule(gl.active_queries_.emplace(target, name).second, "queries do not nest");
           gl.check_rule(!gl.get_query(name).is_unread, "no result is overwritten");
           gl.get_query(name) = {.is_unread = true};
         })},
        {"glEndQuery", erase_type([](unsigned target) {
           FakeGl& gl = count_call();
           gl.get_query(gl.active_queries_.at(target)).order = gl.timestamp_count + 1;
           gl.active_queries_.erase(target);
         })},
        {"glBindBuffer", erase_type([](unsigned, unsigned) {
           count_call().check_rule(false, "no needless binding");
         })},
        {"glGenQueries", erase_type([](int count, unsigned* names) {
           while (count-- != 0) count_call().queries_[*names++ = ++last_name] = {};
         })},
        {"glDeleteQueries", erase_type([](int count, const unsigned* names) {
           while (count-- != 0)
             count_call().check_rule(current->queries_.erase(*names++) == 1,
                                     "only own queries are deleted");
         })},
        {"glQueryCounter", erase_type([](unsigned name, unsigned) {
           FakeGl& gl = count_call();
           gl.check_rule(!gl.get_query(name).is_unread, "no result is overwritten");
           gl.get_query(name) = {.order = ++gl.timestamp_count,
                                 .value = gl.time_ns & ~std::uint64_t{0} >> (64 - gl.counter_bits),
                                 .is_unread = true};
         })},
        {"glGetQueryObjectuiv", erase_type([](unsigned name, unsigned, unsigned* available) {
           FakeGl& gl = count_call();
           ++gl.poll_count;
           gl.check_rule(gl.get_query(name).order != 0, "only issued queries are polled");
           *available = gl.get_query(name).order <= gl.completed_count_ ? 1 : 0;
         })},
        {"glGetQueryObjectui64v", erase_type([](unsigned name, unsigned, std::uint64_t* value) {
           FakeGl& gl = count_call();
           gl.check_rule(gl.get_query(name).order <= gl.completed_count_, "no read blocks");
           gl.get_query(name).is_unread = false;
           *value = gl.get_query(name).value;
         })},
        {"glPushDebugGroup", erase_type([](unsigned, unsigned, int length, const char* name) {
           count_call().groups.append(name, static_cast<std::size_t>(length)).append("(");
         })},
        {"glPopDebugGroup", erase_type([] { count_call().groups += ")"; })}};

    std::string name = text;
    if (name == current->missing_function) return nullptr;
    if (current->is_es() && contains(name, "Quer")) {
      if (!name.ends_with("EXT")) return nullptr;
      name.resize(name.size() - 3);
    }
    return functions.contains(name) ? functions.at(name) : nullptr;
  }

  std::map<unsigned, Query> queries_;
  std::map<unsigned, unsigned> active_queries_;  ///< Maps a target to its active query.
  std::size_t completed_count_ = 0;
  std::string all_extensions_;
  std::string violated_rules_;
};

}  // namespace test
