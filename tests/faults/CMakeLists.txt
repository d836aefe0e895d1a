# Tests in which the library's calls to the system fail. The linker reroutes each function that has a wrapper here.
set(wrappers wrap_libc.c)
if(MATKILN_WITH_CUDA)
  list(APPEND wrappers wrap_cuda.c)
endif()

add_library(fault_suites OBJECT ${wrappers} injection.c sweep.c sweep_trial.c test_faults.c test_file_faults.c)
target_link_libraries(fault_suites PUBLIC test_support)
foreach(file IN LISTS wrappers)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(STRINGS ${file} definitions REGEX "^WRAP")
  list(TRANSFORM definitions REPLACE "^WRAP[A-Z_]*\\(([A-Za-z0-9_]+).*" "LINKER:--wrap=\\1")
  target_link_options(fault_suites INTERFACE ${definitions})
endforeach()

add_executable(fault_tests)
target_link_libraries(fault_tests PRIVATE fault_suites test_support)
add_suite(faults fault_tests -gpu)

if(MATKILN_WITH_CUDA)
  target_sources(fault_suites PRIVATE test_graph_faults.c test_pinned_faults.c)
  target_link_libraries(fault_suites PUBLIC CUDA::cudart_static)
  target_link_libraries(fault_tests PRIVATE test_cuda_calls)
  add_suite(gpu_faults fault_tests gpu)

  add_executable(mock_fault_tests ../mock/idle_gpu.c)
  target_link_libraries(mock_fault_tests PRIVATE fault_suites test_support test_cuda_calls mock_runtime)
  add_suite(mock_gpu_faults mock_fault_tests gpu -graph_faults)
endif()
