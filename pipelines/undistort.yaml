# Straightens the bent lines of a wide lens.
#
#   edgepipe run undistort -i video.mp4 -o straight.mp4 --set undistort.calibration=lens.yaml
#   edgepipe run undistort -i video.mp4 -o straight.mp4 --set undistort.field_of_view=120
#
# A calibration file, from `edgepipe calibrate`, OpenCV or ROS, is exact. Without one, raise the field
# of view, with --preview, until lines that are straight in the world look it.
stages:
  - type: undistort
    field_of_view: 100          # degrees from side to side; a calibration takes its place
    view: crop                  # no blank edges; 'all' cuts nothing off
