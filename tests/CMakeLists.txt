add_library(fuzz_targets OBJECT fuzz/targets.cpp)
target_include_directories(fuzz_targets PUBLIC .)
target_link_libraries(fuzz_targets PUBLIC cudamedic_core)

if(CUDAMEDIC_FUZZ)
  add_executable(fuzzer fuzz/fuzzer.cpp)
  target_link_libraries(fuzzer PRIVATE fuzz_targets -fsanitize=fuzzer)
  return()
endif()

find_package(GTest REQUIRED)

set(test_sources)
folder_sources(test_sources tests tests/unit)
add_executable(unit_tests ${test_sources})
target_link_libraries(unit_tests PRIVATE fuzz_targets GTest::gmock GTest::gtest_main)
target_compile_definitions(unit_tests PRIVATE FUZZ_FINDS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/finds")
# Optimising the tests' own code only makes the build longer.
target_compile_options(unit_tests PRIVATE -O0)
target_compile_options(fuzz_targets PRIVATE -O0)
set_target_properties(unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_test(NAME unit_tests COMMAND unit_tests)

# tests/versions/ compares its answers with those of Python's packaging.
add_executable(version_driver versions/driver.cpp)
target_link_libraries(version_driver PRIVATE cudamedic_core)
target_compile_options(version_driver PRIVATE -O0)
set_target_properties(version_driver PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(unit_tests version_driver)
