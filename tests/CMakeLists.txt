# Every test_*.c goes into one executable, and ctest runs it once for each file. A test_*.sh gets the command's path.
# Either kind exits with 77 to say that it was skipped.
file(GLOB suites CONFIGURE_DEPENDS test_*.c)
file(GLOB scripts CONFIGURE_DEPENDS test_*.sh)
file(GLOB support CONFIGURE_DEPENDS support/*.c)

# Files named for CUDA call it themselves, and hold only tests on the GPU.
file(GLOB cuda_sources CONFIGURE_DEPENDS test_cuda_*.c support/cuda_*.c)
list(REMOVE_ITEM suites ${cuda_sources})
list(REMOVE_ITEM support ${cuda_sources})

# Built once for every test program: clang-tidy loses track of va_start in a file that is built twice.
add_library(test_harness OBJECT support/harness.c support/runner.c)
target_include_directories(test_harness PRIVATE . ${PROJECT_SOURCE_DIR}/include)
list(FILTER support EXCLUDE REGEX "/(harness|runner)\\.c$")

add_library(test_support OBJECT ${support})
target_sources(test_support INTERFACE $<TARGET_OBJECTS:test_harness>)
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(test_support PUBLIC MKI_WITH_CUDA=$<BOOL:${MATKILN_WITH_CUDA}>)
find_package(Threads REQUIRED)
target_link_libraries(test_support PUBLIC matkiln_static OpenMP::OpenMP_C Threads::Threads m)

add_executable(matkiln_tests ${suites})
target_link_libraries(matkiln_tests PRIVATE test_support)
if(MATKILN_WITH_CUDA)
  add_library(test_cuda_calls OBJECT support/cuda_calls.c support/cuda_mirror.c)
  target_link_libraries(test_cuda_calls PUBLIC test_support CUDA::cudart_static)
  list(FILTER cuda_sources INCLUDE REGEX "/test_cuda_[^/]*$")
  target_sources(matkiln_tests PRIVATE ${cuda_sources})
  target_link_libraries(matkiln_tests PRIVATE test_cuda_calls)
endif()

function(add_suite name)
  add_test(NAME ${name} COMMAND ${ARGN})
  # Threads that spin make a busy machine several times slower.
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 ENVIRONMENT OMP_WAIT_POLICY=passive)
endfunction()

foreach(file IN LISTS suites scripts)
  cmake_path(GET file STEM name)
  string(REGEX REPLACE "^test_" "" name ${name})
  if(file IN_LIST suites)
    add_suite(${name} matkiln_tests ${name} -gpu)
  else()
    add_suite(${name}.sh bash ${file} ${PROJECT_BINARY_DIR}/matkiln)
  endif()
endforeach()

# The GPU's share of every file runs in one process: CUDA starts once, and without a GPU ctest shows the skip.
add_suite(gpu matkiln_tests gpu)
set_tests_properties(gpu PROPERTIES RUN_SERIAL ON) # it measures the GPU's free memory, and for a moment takes it all

add_subdirectory(fuzz)
add_subdirectory(mock)
add_subdirectory(faults)
add_subdirectory(blas)
if(TARGET matkiln_cublas)
  add_subdirectory(cublas)
endif()
