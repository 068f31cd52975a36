# 64-bit ARM Linux with conda-forge's gxx_impl_linux-aarch64 on the PATH, tested under qemu-user.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-conda-linux-gnu-g++)
execute_process(COMMAND aarch64-conda-linux-gnu-g++ -print-sysroot
  OUTPUT_VARIABLE sysroot OUTPUT_STRIP_TRAILING_WHITESPACE)
execute_process(COMMAND aarch64-conda-linux-gnu-g++ -print-file-name=libstdc++.so.6
  OUTPUT_VARIABLE runtime_library OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(GET runtime_library PARENT_PATH runtime_directory)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L ${sysroot} -E LD_LIBRARY_PATH=${runtime_directory})
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
