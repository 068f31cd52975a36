// Sanitizer suppressions for Mesa and the validation layer, which are not instrumented and do not
// free all of their memory at exit.

extern "C" const char* __lsan_default_suppressions() {  // NOLINT(readability-identifier-naming)
  return "leak:libvulkan_lvp.so\nleak:libVkLayer_khronos_validation.so\nleak:swrast_dri.so\n";
}

extern "C" const char* __tsan_default_suppressions() {  // NOLINT(readability-identifier-naming)
  return "race:libvulkan_lvp.so\nrace:libVkLayer_khronos_validation.so\nrace:swrast_dri.so\n"
         "deadlock:libVkLayer_khronos_validation.so\n";
}
