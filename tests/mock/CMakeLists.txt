# The tests of host matrices again, over a mock of CUDA, so that they run without a GPU. Where the mock and the library
# define the same function, the linker takes the mock's.
if(MATKILN_WITH_CUDA)
  add_library(mock_runtime OBJECT cuda_runtime.c)
  target_link_libraries(mock_runtime PUBLIC test_support CUDA::toolkit)
  target_link_options(mock_runtime INTERFACE LINKER:--allow-multiple-definition)

  add_executable(mock_gpu_tests cuda_backend.c test_staging.c ../test_cuda_host.c ../test_conversions.c)
  target_link_libraries(mock_gpu_tests PRIVATE test_support mock_runtime)
  add_suite(mock_gpu mock_gpu_tests gpu/default)
endif()
