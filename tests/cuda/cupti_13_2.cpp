// Exports only the function by which the CUPTI of CUDA 13.2 is recognized.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int cuptiActivityGetStructSize() { return 0; }
