// Linkage and compiler attribute macros for the public headers.
#pragma once

// The inline namespace names the layout of the public types, so a module built against other
// headers, or with NVPROF_DISABLE, fails to link instead of misreading them.
#ifdef NVPROF_DISABLE
#define NVPROF_ABI disabled
#else
#define NVPROF_ABI abi2
#endif

// NVPROF_SHARED says that the libraries are shared. Static ones export nothing, so two modules that
// each link a copy cannot end up with parts of both.
#if defined(NVPROF_DISABLE) || !defined(NVPROF_SHARED)
#define NVPROF_API
#define NVPROF_BACKEND_API
#elif defined(_WIN32)
#ifdef NVPROF_BUILDING_CORE
#define NVPROF_API __declspec(dllexport)
#else
#define NVPROF_API __declspec(dllimport)
#endif
#ifdef NVPROF_BUILDING_BACKEND
#define NVPROF_BACKEND_API __declspec(dllexport)
#else
#define NVPROF_BACKEND_API
#endif
#else
#define NVPROF_API __attribute__((visibility("default")))
#define NVPROF_BACKEND_API NVPROF_API
#endif

// Ends the declaration of a library function. Under NVPROF_DISABLE it supplies a body that returns
// the given value, so that no library is needed.
#ifdef NVPROF_DISABLE
#define NVPROF_IF_DISABLED(...) \
  {                             \
    return __VA_ARGS__;         \
  }                             \
  static_assert(true, "")
#else
#define NVPROF_IF_DISABLED(...)
#endif

// Begins the declaration of a non-member library function.
#ifdef NVPROF_DISABLE
#define NVPROF_FREE_API inline
#else
#define NVPROF_FREE_API NVPROF_API
#endif

#if defined(__GNUC__) || defined(__clang__)
#define NVPROF_INLINE inline __attribute__((always_inline))
#define NVPROF_NOINLINE __attribute__((noinline))
#define NVPROF_LIKELY(condition) (__builtin_expect(static_cast<long>(condition), 1) != 0)
#define NVPROF_UNLIKELY(condition) (__builtin_expect(static_cast<long>(condition), 0) != 0)
#define NVPROF_SIGNATURE __PRETTY_FUNCTION__
#else
#define NVPROF_INLINE __forceinline
#define NVPROF_NOINLINE __declspec(noinline)
#define NVPROF_LIKELY(condition) (condition)
#define NVPROF_UNLIKELY(condition) (condition)
#define NVPROF_SIGNATURE __FUNCSIG__
#endif

// Makes the compiler check the arguments of a function whose first parameter is a printf format.
#if defined(__MINGW32__) && !defined(__clang__)
#define NVPROF_PRINTF_FORMAT __attribute__((format(gnu_printf, 1, 2)))
#elif defined(__GNUC__) || defined(__clang__)
#define NVPROF_PRINTF_FORMAT __attribute__((format(printf, 1, 2)))
#else
#define NVPROF_PRINTF_FORMAT
#endif

// Declares a header function that is never inlined and that other modules cannot bind to.
#if (defined(__GNUC__) || defined(__clang__)) && !defined(_WIN32)
#define NVPROF_PER_MODULE inline NVPROF_NOINLINE __attribute__((visibility("hidden")))
#else
#define NVPROF_PER_MODULE inline NVPROF_NOINLINE
#endif

// The bodies that NVPROF_IF_DISABLED supplies use none of their parameters and fields.
#if !defined(NVPROF_DISABLE)
#define NVPROF_PUSH_WARNINGS
#define NVPROF_POP_WARNINGS
#elif defined(__clang__)
#define NVPROF_PUSH_WARNINGS                                                                  \
  _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wunused-parameter\"") \
      _Pragma("clang diagnostic ignored \"-Wunused-private-field\"")
#define NVPROF_POP_WARNINGS _Pragma("clang diagnostic pop")
#elif defined(__GNUC__)
#define NVPROF_PUSH_WARNINGS \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wunused-parameter\"")
#define NVPROF_POP_WARNINGS _Pragma("GCC diagnostic pop")
#else
#define NVPROF_PUSH_WARNINGS __pragma(warning(push)) __pragma(warning(disable : 4100))
#define NVPROF_POP_WARNINGS __pragma(warning(pop))
#endif

#define NVPROF_BEGIN_NAMESPACE \
  NVPROF_PUSH_WARNINGS         \
  namespace nvprof {           \
  inline namespace NVPROF_ABI {
#define NVPROF_END_NAMESPACE \
  }                          \
  }                          \
  NVPROF_POP_WARNINGS

// Clang 22 reports __COUNTER__ as an extension under -Wpedantic. The warning arises where the host
// expands a scope macro, possibly inside another macro's arguments, so it cannot be restored here.
#if defined(__clang__)
#if __has_warning("-Wc2y-extensions")
#pragma clang diagnostic ignored "-Wc2y-extensions"
#endif
#endif

#define NVPROF_PASTE_TOKENS(a, b) a##b
#define NVPROF_PASTE(a, b) NVPROF_PASTE_TOKENS(a, b)
#define NVPROF_UNIQUE(prefix) NVPROF_PASTE(prefix, __COUNTER__)
