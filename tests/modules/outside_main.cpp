// Runs scopes before and after main, with and without a profiler. It exits with zero on success.
#include <cstdlib>

#include <nvprof/nvprof.hpp>

namespace {

struct Scoped {
  Scoped() { NVPROF_SCOPE("Constructor"); }
  ~Scoped() { NVPROF_SCOPE("Destructor"); }
};

struct CheckedProfiler : nvprof::Profiler {
  ~CheckedProfiler() {
    next_frame();
    end_frame();
    for (const char* name : {"Constructor", "Destructor"}) {
      if (find(name).value_or(nvprof::SectionStats()).since_reset.count != 1) std::_Exit(1);
    }
    std::_Exit(diagnostics().total() == 0 ? 0 : 2);
  }
};

/// Creates a profiler after `main` has returned, which `CheckedProfiler` outlives.
struct Late {
  ~Late() {
    nvprof::Profiler late;
    late.next_frame();
    {
      NVPROF_SCOPE("Late");
    }
    late.end_frame();
    if (!late.find("Late")) std::_Exit(3);
  }
};

const Scoped without_profiler;
CheckedProfiler profiler;
const Scoped with_profiler;
const Late late;

}  // namespace

int main() { return 4; }
