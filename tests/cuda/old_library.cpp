// Reports the versions of the driver and the CUPTI of CUDA 11.8.
// NOLINTBEGIN(readability-identifier-naming)

extern "C" int cuDriverGetVersion(int* version) {
  *version = 11080;
  return 0;
}

extern "C" int cuptiGetVersion(unsigned* version) {
  *version = 18;
  return 0;
}

// NOLINTEND(readability-identifier-naming)
