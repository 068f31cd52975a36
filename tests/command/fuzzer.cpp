#include <random>

#include "exercise.hpp"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

// Most byte mutations only break the JSON syntax, so three in four mutations instead replace a
// number, or move or duplicate an event.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t max_size, unsigned seed) {
  std::minstd_rand random(seed);
  std::string text(data, data + size);
  const auto find_random_offset = [&](const char* characters) {
    return std::min(text.size(), text.find_first_of(characters, random() % (text.size() + 1)));
  };
  const auto mutation = random() % 4;
  if (mutation == 0) return LLVMFuzzerMutate(data, size, max_size);
  if (mutation == 1) {
    constexpr const char* numbers[] = {"0",          "1",    "2",     "3",     "5",
                                       "40",         "-1",   "null",  "0.001", "9e12",
                                       "4294967296", "8e15", "1e308", "-1e308"};
    const std::size_t offset =
        text.find_last_not_of("0123456789.-e", find_random_offset("0123456789")) + 1;
    text.replace(offset, text.find_first_of(",}", offset) - offset,
                 numbers[random() % std::size(numbers)]);
  } else {
    const std::size_t offset = find_random_offset("\n");
    const std::string line = text.substr(offset, text.find('\n', offset + 1) - offset);
    if (mutation == 2) text.erase(offset, line.size());
    text.insert(find_random_offset("\n"), line);
  }
  return text.copy(reinterpret_cast<char*>(data), max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using nvprof::frames::AggregationMode;
  try {
    for (const AggregationMode aggregation_mode :
         {AggregationMode::percentiles, AggregationMode::comparison}) {
      test::replay_all_outputs({reinterpret_cast<const char*>(data), size}, aggregation_mode);
    }
  } catch (const nvprof::frames::Failure&) {
    return 0;  // Rejecting the input is a valid outcome.
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming)
