// Compares the project's declarations with a vendor's.
#pragma once

#include <cstddef>
#include <type_traits>

namespace test {

/// Replaces each enumeration with its size, which is all that a call depends on.
template <class T, bool = std::is_enum_v<T>>
struct Abi {
  using Type = T;
};
template <class T>
using AbiType = Abi<T>::Type;
template <class T>
struct Abi<T, true> {
  using Type = std::integral_constant<std::size_t, sizeof(T)>;
};
template <class T>
struct Abi<T*, false> {
  using Type = AbiType<T>*;
};
template <class Result, class... Parameters>
struct Abi<Result(Parameters...), false> {
  using Type = AbiType<Result>(AbiType<Parameters>...);
};

template <class Ours, class Theirs>
constexpr bool has_same_abi = std::is_same_v<AbiType<Ours>, AbiType<Theirs>>;

template <class Ours, class Theirs>
constexpr bool has_same_value(Ours ours, Theirs theirs) {
  return static_cast<long>(ours) == static_cast<long>(theirs);
}

}  // namespace test
