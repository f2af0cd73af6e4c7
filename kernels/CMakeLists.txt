edgepipe_library(edgepipe_kernels
  SOURCES
    bilateral.cpp
    box.cpp
    canny.cpp
    clahe.cpp
    color.cpp color_transform.cpp
    convolve.cpp convolve_estimate.cpp convolve_taps.cpp
    copy.cpp
    cpu/area_means.cpp cpu/bilateral.cpp cpu/bilinear.cpp cpu/clahe.cpp cpu/color.cpp
    cpu/convolve.cpp cpu/for_each_job.cpp cpu/hide.cpp cpu/look_up.cpp cpu/mix.cpp
    cpu/morphology.cpp cpu/parallel_rows.cpp cpu/remap.cpp cpu/reorient.cpp cpu/sobel.cpp
    cpu/vectorised.cpp
    deinterlace.cpp
    denoise.cpp
    gaussian.cpp
    grade.cpp
    histogram.cpp
    lookup.cpp
    median.cpp
    mix.cpp
    morphology.cpp
    motion.cpp
    paint.cpp
    remap.cpp
    reorient.cpp
    resize.cpp
    sobel.cpp
    tables.cpp
  PUBLIC edgepipe_base
  PRIVATE opencv)

if(CMAKE_CXX_FLAGS MATCHES "fsanitize")
  # Unoptimised, a sanitized selftest takes minutes.
  target_compile_options(edgepipe_kernels PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
endif()

if(EDGEPIPE_WITH_CUDA)
  target_sources(edgepipe_kernels PRIVATE
    bilateral.cu
    box.cu
    canny.cu canny_flooding.cu canny_linking.cu
    clahe.cu
    color.cu
    convolve.cu convolve_estimates.cu convolve_floats.cu
    copy.cu
    deinterlace.cu
    denoise.cu
    gaussian.cu
    grade.cu
    histogram.cu
    lookup.cu
    median.cu
    mix.cu
    morphology.cu
    motion.cu
    paint.cu
    remap.cu
    reorient.cu
    resize.cu resize_area.cu
    sobel.cu
    tables.cu)
  target_link_libraries(edgepipe_kernels PUBLIC CUDA::cudart_static)
endif()
