nvprof_test(coroutine_tests SOURCES coroutine.cpp)
