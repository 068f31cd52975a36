// The entry point of a test program, for builds that cannot link Catch2::Catch2WithMain.
#if CATCH_MAJOR < 3
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#else
#include <catch2/catch_session.hpp>
#endif

int main(int argc, char** argv) { return Catch::Session().run(argc, argv); }
