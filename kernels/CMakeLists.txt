edgepipe_library(edgepipe_kernels
  SOURCES
    color.cpp color_transform.cpp
    convolve.cpp convolve_taps.cpp
    copy.cpp
    cpu/parallel_rows.cpp
    gaussian.cpp
    histogram.cpp
    lookup.cpp
    resize.cpp
    sobel.cpp
    tables.cpp
  PUBLIC edgepipe_base
  PRIVATE opencv)

if(EDGEPIPE_WITH_CUDA)
  target_sources(edgepipe_kernels PRIVATE
    color.cu
    convolve.cu convolve_floats.cu
    copy.cu
    gaussian.cu
    histogram.cu
    lookup.cu
    resize.cu
    sobel.cu
    tables.cu)
  target_link_libraries(edgepipe_kernels PUBLIC CUDA::cudart_static)
endif()
