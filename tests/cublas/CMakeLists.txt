# Programs that call cuBLAS with the drop-in preloaded: on a GPU, and on mocks of the driver, cuBLAS and libmatkiln.
include_directories(.. ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
link_libraries(CUDA::toolkit)

add_library(cublas_calls OBJECT problem.c calls.c test_products.c)
target_sources(cublas_calls INTERFACE $<TARGET_OBJECTS:test_harness>)
target_link_libraries(cublas_calls PUBLIC matkiln_static OpenMP::OpenMP_C Threads::Threads m)

function(add_preloaded_suite name dropin setting)
  add_suite(${name} ${ARGN})
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT LD_PRELOAD=${dropin} ${setting} MATKILN_REPORT=1
                                            ASAN_OPTIONS=verify_asan_link_order=0)
endfunction()

add_executable(cublas_tests test_card.c ../support/cuda_calls.c)
target_link_libraries(cublas_tests PRIVATE cublas_calls CUDA::cublas CUDA::cublasLt CUDA::cudart_static)
add_dependencies(cublas_tests matkiln_cublas)
add_preloaded_suite(cublas_gpu $<TARGET_FILE:matkiln_cublas> MATKILN_TAKE=all cublas_tests)
set_tests_properties(cublas_gpu PROPERTIES FAIL_REGULAR_EXPRESSION "  forwarded ")

# The drop-in loads libmatkiln from its own folder, so a copy of it lies beside the mock.
set(mocks ${CMAKE_CURRENT_BINARY_DIR}/mock)
function(add_mock name type source)
  add_library(${name} ${type} mock/${source})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${mocks} C_VISIBILITY_PRESET default)
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

add_mock(mock_driver SHARED driver.c)
set_target_properties(mock_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
add_mock(mock_lt SHARED cublas_lt.c mock_driver ${CMAKE_DL_LIBS})
foreach(version 12 13)
  add_mock(mock_cublas_${version} SHARED cublas.c mock_lt mock_driver)
  target_compile_definitions(mock_cublas_${version} PRIVATE VERSION=${version})
  target_link_options(mock_cublas_${version} PRIVATE LINKER:--default-symver) # as the real one has
endforeach()
add_mock(mock_module MODULE module.c mock_cublas_12)
add_mock(mock_matkiln MODULE matkiln.c -Wl,--no-as-needed matkiln mock_driver ${CMAKE_DL_LIBS})
set_target_properties(mock_matkiln PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH ${PROJECT_BINARY_DIR})
add_custom_command(TARGET mock_matkiln POST_BUILD
                   COMMAND ln -sf $<TARGET_FILE:mock_matkiln> ${mocks}/$<TARGET_SONAME_FILE_NAME:matkiln>)
set(dropin ${mocks}/libmatkiln_cublas.so)
add_custom_command(OUTPUT ${dropin} COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:matkiln_cublas> ${dropin}
                   DEPENDS matkiln_cublas)
add_custom_target(mock_dropin DEPENDS ${dropin})

add_executable(mock_cublas_tests test_choices.c test_environment.c test_threads.c mock/memory.c)
target_compile_definitions(mock_cublas_tests PRIVATE MOCK_FOLDER="${mocks}")
target_link_libraries(mock_cublas_tests PRIVATE cublas_calls mock_cublas_13 mock_lt mock_driver CUDA::cublasLt
                                                ${CMAKE_DL_LIBS})
add_dependencies(mock_cublas_tests mock_module mock_matkiln mock_dropin)
add_preloaded_suite(cublas_products ${dropin} MATKILN_TAKE=all mock_cublas_tests products threads)
add_preloaded_suite(cublas_choices ${dropin} MATKILN_TAKE=auto mock_cublas_tests choices)
add_preloaded_suite(cublas_none ${dropin} MATKILN_TAKE=none mock_cublas_tests environment)
add_preloaded_suite(cublas_tf32 ${dropin} "MATKILN_TAKE=all;NVIDIA_TF32_OVERRIDE=1" mock_cublas_tests environment)
foreach(precision SINGLE DOUBLE)
  string(TOLOWER cublas_emulated_${precision} name)
  add_preloaded_suite(${name} ${dropin} "MATKILN_TAKE=all;CUBLAS_EMULATE_${precision}_PRECISION=1"
                      mock_cublas_tests environment)
endforeach()
