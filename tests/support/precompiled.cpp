// CMake needs one source file in the target that owns a precompiled header.
