find_package(benchmark REQUIRED)

add_executable(edgepipe-bench
  baselines.cu kernel_bench.cpp live_bench.cpp main.cpp operations.cpp overlap_bench.cpp
  deep_operations.cpp picture_operations.cpp pipeline_bench.cpp rig.cpp suite.cpp)
target_link_libraries(edgepipe-bench PRIVATE edgepipe_test_pictures edgepipe_checkup benchmark::benchmark
                                             CLI11::CLI11 ${CMAKE_DL_LIBS})
# Only the GPU's work and the product's own code are timed.
target_compile_options(edgepipe-bench PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)

# NPP is the peer, and nothing else links it. NPP_ROOT names a copy outside the toolkit.
set(NPP_ROOT "$ENV{NPP_ROOT}" CACHE PATH "Where NPP's include and lib folders are")
find_path(NPP_INCLUDE_DIR nppi.h HINTS ${NPP_ROOT}/include ${CUDAToolkit_INCLUDE_DIRS})
if(NPP_INCLUDE_DIR)
  target_sources(edgepipe-bench PRIVATE npp_chain.cpp npp_peers.cpp)
  target_include_directories(edgepipe-bench SYSTEM PRIVATE ${NPP_INCLUDE_DIR})
  foreach(part nppc nppicc nppidei nppif nppig nppim nppist)
    find_library(NPP_${part}_LIBRARY ${part} HINTS ${NPP_ROOT}/lib ${CUDAToolkit_LIBRARY_DIR} REQUIRED)
    target_link_libraries(edgepipe-bench PRIVATE ${NPP_${part}_LIBRARY})
  endforeach()
endif()
target_compile_definitions(edgepipe-bench PRIVATE
                           EDGEPIPE_WITH_NPP=$<IF:$<BOOL:${NPP_INCLUDE_DIR}>,true,false>)
