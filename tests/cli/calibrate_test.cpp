// calibrate, on boards that are drawn through known lenses, and on real photos.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>

#include "stages/support/calibration.hpp"
#include "tests/support/chessboards.hpp"
#include "tests/support/workspace.hpp"

namespace edgepipe::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Calibrate : public Workspace {
 protected:
  static constexpr const char* kCalibrate = "edgepipe calibrate -o lens.yaml ";

  /// As photos/01.png and so on.
  void save_photos(const std::vector<cv::Mat>& pictures) const {
    std::filesystem::create_directory(path("photos"));
    encode(pictures, "-compression_level 1 photos/%02d.png");
  }

  static std::vector<cv::Mat> varied_photos(const KnownLens& lens, std::size_t count = 12) {
    std::vector<BoardPose> poses = varied_poses(lens);
    poses.resize(count);
    return photograph(lens, poses);
  }

  Finished calibrate(const std::string& arguments) const {
    const Finished finished = shell(kCalibrate + arguments);
    EXPECT_EQ(finished.status, 0) << finished.err;
    return finished;
  }

  void expect_no_lens(const std::string& arguments, int status, const std::string& message) const {
    expect_refusal(kCalibrate + arguments, status, message);
    EXPECT_FALSE(exists(path("lens.yaml")));
  }

  Calibration written() const { return Calibration::read(path("lens.yaml"), {}, {}); }

  void expect_lens(const KnownLens& lens, double share = 0.005) const {
    const Calibration found = written();
    EXPECT_EQ(found.model, lens.is_fisheye ? LensModel::fisheye : LensModel::pinhole);
    EXPECT_EQ(cv::Size(found.width, found.height), cv::Size(640, 480));
    EXPECT_NEAR(found.camera.fx, lens.fx, share * lens.fx);
    EXPECT_NEAR(found.camera.fy, lens.fy, share * lens.fy);
    EXPECT_NEAR(found.camera.cx, lens.cx, share * lens.fx);
    EXPECT_NEAR(found.camera.cy, lens.cy, share * lens.fy);
    EXPECT_NEAR(found.distortion[0], lens.k1, 2 * share);
  }

  /// How far the board's corners are, in pixels, from where a perfect lens could have put them.
  double bend_of(const std::string& file) const {
    const cv::Mat picture = decode(file, "-pix_fmt gray", {640, 480}).at(0);
    std::vector<cv::Point2f> corners;
    if (!cv::findChessboardCornersSB(picture, {9, 6}, corners)) return INFINITY;
    std::vector<cv::Point2f> grid(corners.size());
    for (int i = 0; i < 54; ++i) grid[i] = cv::Point(i % 9, i / 9);
    cv::perspectiveTransform(grid, grid, cv::findHomography(grid, corners));
    return cv::norm(grid, corners) / std::sqrt(54);
  }

  void expect_straightened(const std::string& photo) const {
    succeed(
        fmt::format("edgepipe run undistort --device cpu -i '{}' -o straight.png --set "
                    "undistort.calibration=lens.yaml --set undistort.view=calibrated",
                    photo));
    EXPECT_GT(bend_of(photo), 0.8);
    EXPECT_LT(bend_of("straight.png"), 0.3);
  }
};

TEST_F(Calibrate, FindsTheFocalLengthOfRealPhotosAndAsksForMore) {
  SKIP_WITHOUT_MEDIA();
  const Finished finished = calibrate("'" + media("calib") + "'/left*.jpg");
  cv::Mat_<double> reference;
  cv::FileStorage(media("calib/left_intrinsics.yml"), cv::FileStorage::READ)["camera_matrix"] >>
      reference;
  EXPECT_NEAR(written().camera.fx / reference(0, 0), 1, 0.01);
  EXPECT_NEAR(written().camera.fy / reference(1, 1), 1, 0.01);
  EXPECT_THAT(finished.out, testing::ContainsRegex("reprojection error +0.[12][0-9] pixels"));
  EXPECT_THAT(finished.out, HasSubstr("4 views are few"));
  EXPECT_THAT(finished.out, HasSubstr("a guess at these edges: left"));
  expect_straightened(media("calib/left03.jpg"));
}

TEST_F(Calibrate, BlamesAMiscountedBoardEvenIfAPartOfItIsFound) {
  SKIP_WITHOUT_MEDIA();
  const Finished finished = shell(kCalibrate + ("--board 8x6 '" + media("calib") + "'"));
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.err, HasSubstr("error: the board seems to have 9x6 inner corners, not 8x6"));
}

TEST_F(Calibrate, FindsAPinholeLensAndNamesThePicturesThatItLeavesOut) {
  std::vector<cv::Mat> pictures = varied_photos(kKnownPinhole);
  pictures.emplace_back(480, 640, CV_8U, 128);
  KnownLens other = kKnownPinhole;
  other.k1 = 0.4;
  pictures.push_back(photograph(other, {{{320, 240}, 15, {10, 10, 0}}}).front());
  save_photos(pictures);
  write("photos/notes.txt", "not a picture");
  write("photos/folder.png/notes.txt", "nor this");
  succeed("ffmpeg -v error -i photos/13.png -s 80x60 photos/00.png");

  const Finished finished = calibrate("photos");
  expect_lens(kKnownPinhole);
  EXPECT_THAT(finished.err, HasSubstr("'photos/00.png' is left out: no whole board of 9x6"));
  EXPECT_THAT(finished.err, HasSubstr("'photos/13.png' is left out: no whole board of 9x6"));
  EXPECT_THAT(finished.err, HasSubstr("'photos/14.png' is left out: its error is"));
  EXPECT_THAT(finished.out, HasSubstr("a pinhole lens at 640x480 from 12 views"));
  EXPECT_THAT(finished.out, Not(HasSubstr("advice")));
}

TEST_F(Calibrate, FindsAFisheyeLensAndSuggestsThatModel) {
  save_photos(varied_photos(kKnownFisheye));
  const Finished as_pinhole = shell(std::string(kCalibrate) + "photos");
  EXPECT_THAT(as_pinhole.out + as_pinhole.err, HasSubstr("try --model fisheye"));

  calibrate("photos/%02d.png --model fisheye --overwrite");
  expect_lens(kKnownFisheye);
  EXPECT_THAT(read("lens.yaml"), HasSubstr("distortion_model: equidistant\n"
                                           "distortion_coefficients:\n  rows: 1\n  cols: 4\n"));
  expect_straightened("photos/01.png");
}

TEST_F(Calibrate, AFisheyeMaySeeTheBoardBehindItself) {
  const KnownLens lens{true, 165, 165, 318, 242, -0.02, 0.002};
  save_photos(photograph(lens, {{{320, 240}, 6, {30, 0, 0}},
                                {{320, 130}, 7, {0, 30, 0}},
                                {{200, 330}, 7, {-20, -20, 0}},
                                {{90, 240}, 9, {0, 10, 90}},
                                {{545, 240}, 9, {10, 0, 90}}}));
  EXPECT_THAT(calibrate("photos --model fisheye").out, HasSubstr("from 5 views"));
  expect_lens(lens);
}

TEST_F(Calibrate, WritesWhatRosReadsAndKeepsTheNameAsText) {
  save_photos(varied_photos(kKnownPinhole, 3));
  calibrate(R"(photos --name 'a": [é] #\ ${HOME}')");
  const auto matrix = [](const char* key, int rows, int columns) {
    return fmt::format(R"({0}:
  rows: {1}
  cols: {2}
  data: \[({3}, ){{{4}}}{3}\]
)",
                       key, rows, columns, R"(-?[0-9]+\.[0-9]+)", rows * columns - 1);
  };
  EXPECT_THAT(read("lens.yaml"),
              testing::MatchesRegex(
                  "image_width: 640\nimage_height: 480\ncamera_name: [^\n]*\n" +
                  matrix("camera_matrix", 3, 3) + "distortion_model: plumb_bob\n" +
                  matrix("distortion_coefficients", 1, 5) + matrix("rectification_matrix", 3, 3) +
                  matrix("projection_matrix", 3, 4)));
  EXPECT_THAT(read("lens.yaml"), HasSubstr(R"(camera_name: "a\": [\xe9] #\\ ${HOME}")"));
  expect_lens(kKnownPinhole, 0.01);
}

TEST_F(Calibrate, TakesTheSharpAndDifferentViewsOfAVideoThatIsTurned) {
  std::vector<cv::Mat> frames;
  for (const cv::Mat& sharp : varied_photos(kKnownPinhole, 8)) {
    cv::Mat blurred;
    cv::GaussianBlur(sharp, blurred, {}, 2.5);
    frames.push_back(blurred);
    frames.push_back(frames.size() == 1 ? blurred : sharp);
  }
  encode(frames, "-vf transpose=clock -pix_fmt yuv420p -preset ultrafast -crf 12 sideways.mp4");
  succeed("ffmpeg -v error -i sideways.mp4 -c copy -metadata:s:v rotate=90 board.mp4");

  const Finished finished = calibrate("board.mp4 --views 6");
  EXPECT_THAT(finished.err, HasSubstr("view 2 at 0.08 s"));
  EXPECT_THAT(finished.err, HasSubstr("keeping 6 of 8 views; 1 blurred"));
  expect_lens(kKnownPinhole, 0.01);
  EXPECT_THAT(shell(std::string(kCalibrate) + "--overwrite board.mp4 sideways.mp4").err,
              HasSubstr("error: 'board.mp4' and 'sideways.mp4' are tagged as turned differently"));
}

TEST_F(Calibrate, ACameraStopsAtEnoughViewsOrAtASignal) {
  encode(varied_photos(kKnownPinhole, 4),
         "-vf setpts=16*PTS,fps=10,tpad=stop=6:stop_mode=clone "
         "-pix_fmt yuv420p -preset ultrafast -crf 12 camera.mp4");
  const std::string camera = "camera.mp4 --set input.loop=true --overwrite ";
  EXPECT_THAT(calibrate(camera + "--views 3").err, HasSubstr("view 3 of 3"));

  const std::string summary = succeed(kCalibrate + camera +
                                      "2>log & until grep -qs 'view 4 of 30' log || ! kill -0 $!; "
                                      "do sleep 0.1; done; kill -INT $!; "
                                      "wait $!");
  EXPECT_THAT(summary, HasSubstr("from 4 views"));
  expect_lens(kKnownPinhole, 0.01);
}

TEST_F(Calibrate, OneViewIsTooFewHoweverOftenItComes) {
  encode(varied_photos(kKnownPinhole, 1),
         "-vf tpad=stop=6:stop_mode=clone -pix_fmt yuv420p -preset ultrafast -crf 12 one.mp4");
  const Finished repeated = shell(std::string(kCalibrate) + "one.mp4 one.mp4 one.mp4");
  EXPECT_EQ(repeated.status, 1);
  EXPECT_THAT(repeated.err, HasSubstr("too few views: 1 of the 3"));

  const Finished stopped =
      shell(std::string(kCalibrate) +
            "one.mp4 --set input.loop=true 2>log & "
            "until grep -qs 'view 1 of' log || ! kill -0 $!; do sleep 0.1; done; "
            "kill -INT $!; wait $!");
  EXPECT_EQ(stopped.status, 130);
  EXPECT_THAT(read("log"), HasSubstr("stopped too early: too few views"));
}

TEST_F(Calibrate, AdvisesOnViewsThatAreAlike) {
  save_photos(photograph(kKnownPinhole, {{{320, 240}, 16, {12, 0, 0}},
                                         {{320, 240}, 16, {-12, 0, 0}},
                                         {{320, 240}, 16, {0, 12, 0}},
                                         {{320, 240}, 16, {0, -12, 0}}}));
  const std::string summary = calibrate("photos").out;
  for (const char* advice : {"4 views are few", "the board turns by only 24 degrees",
                             "always about as far away", "edges: left, right, top, bottom"}) {
    EXPECT_THAT(summary, HasSubstr(advice));
  }
}

TEST_F(Calibrate, RefusesViewsThatCannotTellTheFocalLength) {
  save_photos(photograph(kKnownPinhole, {
                                            {{327, 234}, 14},
                                            {{327, 234}, 18, {0, 0, 30}},
                                            {{327, 234}, 22, {0, 0, 70}},
                                        }));
  expect_no_lens("photos/0[12].png", 1, "too few views: 2 of the 3");
  expect_no_lens("photos", 1, "too alike");
  expect_no_lens("photos --model fisheye", 1, "too alike");
  const Finished repeated = shell(std::string(kCalibrate) + "photos/0{1,2,2}.png");
  EXPECT_EQ(repeated.status, 1);
  EXPECT_THAT(repeated.err, HasSubstr("is left out: it repeats 'photos/02.png'"));
}

TEST_F(Calibrate, NamesWhatIsWrongWithThePictures) {
  save_photos(varied_photos(kKnownPinhole, 1));
  succeed(
      "ffmpeg -v error -i photos/01.png -s 320x240 small.png -s 8x2 tiny.png board.mkv && "
      "head -c 300 photos/01.png >cut.png");
  expect_no_lens("photos --board 10x7", 1, "seems to have 9x6 inner corners, not 10x7");
  expect_no_lens("board.mkv --board 10x7", 1, "try --board 9x6");
  expect_no_lens("tiny.png", 1, "no board of 9x6 inner corners was found; all of it");
  expect_no_lens("photos small.png", 1, "'small.png' is 320x240, but 'photos/01.png' is 640x480");
  expect_no_lens("photos cut.png", 1, "cannot read 'cut.png'");
}

TEST_F(Calibrate, RefusesBadArgumentsBeforeItReadsAnything) {
  write("a.png", "never decoded");
  write("empty/notes.txt", "");
  for (const char* board : {"9", "9x", "2x6", "9.5x6", "9x6x2", "900x6"})
    expect_no_lens(std::string("a.png --board ") + board, 2, "--board: write the inner corners");
  expect_no_lens("a.png --views 2", 2, "--views");
  expect_no_lens("a.png --name $'a\\nb'", 2, "--name: a name must be one line");
  expect_no_lens("a.png --set width=1", 2, "write input.KEY=VALUE");
  expect_no_lens("a.png absent.png", 2, "cannot read 'absent.png'");
  expect_no_lens("empty", 2, "there are no pictures in 'empty'");
  expect_refusal("edgepipe calibrate a.png -o b.png", 2, "must end in .yaml");
  expect_refusal("ln -s a.png link.yaml && edgepipe calibrate a.png -o link.yaml --overwrite", 2,
                 "is also an input");
  write("lens.yaml", "older");
  expect_refusal(std::string(kCalibrate) + "a.png", 2, "--overwrite");
  EXPECT_EQ(shell(std::string(kCalibrate) + "a.png --overwrite").status, 1);
  EXPECT_EQ(read("lens.yaml"), "older");
}

}  // namespace
}  // namespace edgepipe::test
