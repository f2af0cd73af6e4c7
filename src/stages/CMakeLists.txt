edgepipe_library(edgepipe_stage_support
  SOURCES support/calibration.cpp support/conversion.cpp support/cube_file.cpp support/deinterlacing.cpp
          support/filter.cpp support/grading.cpp support/layout.cpp support/lens.cpp support/lettering.cpp support/luma.cpp
          support/mixing.cpp support/moving_things.cpp support/parameter.cpp support/polygons.cpp
          support/recipe.cpp support/stage.cpp support/storage_file.cpp support/warping.cpp
  PUBLIC edgepipe_device nlohmann_json::nlohmann_json
  PRIVATE opencv PkgConfig::tinyxml2)

add_subdirectory(custom)

edgepipe_library(edgepipe_stage_types OBJECT
  SOURCES
    bilateral.cpp
    blend.cpp
    box.cpp
    canny.cpp
    clahe.cpp
    convert.cpp
    convolve.cpp
    crop.cpp
    deinterlace.cpp
    denoise.cpp
    equalize.cpp
    flip.cpp
    gaussian.cpp
    grayscale.cpp
    histogram.cpp
    kernel.cpp
    levels.cpp
    lut.cpp
    mask.cpp
    median.cpp
    morphology.cpp
    mosaic.cpp
    motion.cpp
    resize.cpp
    rotate.cpp
    sharpen.cpp
    sobel.cpp
    text.cpp
    threshold.cpp
    undistort.cpp
    warp.cpp
    white_balance.cpp
  PUBLIC edgepipe_stage_support edgepipe_custom_kernels)

# Stages register themselves, and nothing refers to them: from an archive they would not be linked.
add_library(edgepipe_stages INTERFACE)
target_link_libraries(edgepipe_stages INTERFACE $<TARGET_OBJECTS:edgepipe_stage_types>
                                                edgepipe_stage_support edgepipe_custom_kernels)
add_dependencies(edgepipe_stages edgepipe_stage_types)
