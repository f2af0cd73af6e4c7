// The readers of containers' and pictures' headers, on damaged files.

#include <random>

#include "base/error.hpp"
#include "media/containers/demuxer.hpp"
#include "media/containers/geometry.hpp"
#include "media/pictures/picture_decoder.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/clips.hpp"

namespace edgepipe::test {
namespace {

class Structures : public Clips {
 protected:
  /// Whether the demuxer finds the video's packets all there.
  bool is_whole(const std::string& file) const {
    bool has_lost = false;
    try {
      Demuxer demuxer(path(file), AVMEDIA_TYPE_VIDEO, 0, {});
      geometry_of(demuxer.file(), demuxer.track());
      demuxer.on_loss([&](Duration /*from*/, Duration /*to*/) { has_lost = true; });
      while (demuxer.read()) continue;
    } catch (const Error&) {
      return false;
    }
    return !has_lost;
  }
};

TEST_F(Structures, ShowACutWhereverItIs) {
  make_clip("-movflags faststart a.mp4 a.mkv a.avi a.flv a.mpg a.vob a.ogv a.wmv", 0.4);
  for (const std::string file :
       {"a.mp4", "a.mkv", "a.avi", "a.flv", "a.mpg", "a.vob", "a.ogv", "a.wmv"}) {
    const std::string whole = read(file);
    EXPECT_TRUE(is_whole(file)) << file;
    for (std::size_t length = whole.size() / 2; length < whole.size(); length += 97) {
      if (length % 2048 < 20 && (file == "a.mpg" || file == "a.vob"))
        continue;  // Between two packs.
      write("cut", whole.substr(0, length));
      EXPECT_FALSE(is_whole("cut")) << file << ' ' << length;
    }
  }
}

TEST_F(Structures, ShowMatroskaThatEndsInZeros) {
  make_clip("a.mkv");
  std::string bytes = read("a.mkv");
  std::fill(bytes.begin() + std::ssize(bytes) / 2, bytes.end(), '\0');
  write("zeros.mkv", bytes);
  write("padded.mkv", read("a.mkv") + std::string(999, '\0'));
  EXPECT_FALSE(is_whole("zeros.mkv"));
  EXPECT_TRUE(is_whole("padded.mkv"));
}

TEST_F(Structures, AreReadWithoutHarmAfterAnyChange) {
  make_clip(
      "-movflags faststart a.mp4 -live 1 a.mkv a.avi a.flv a.ts a.mpg a.ogv a.wmv a.ivf a.jpg "
      "a.png",
      0.04);
  std::mt19937 random(6);  // NOLINT(bugprone-random-generator-seed): it is to be repeatable.
  PictureDecoder decoder(*cpu_backend().device);
  int pictures = 0;
  for (const std::string file : {"a.mp4", "a.mkv", "a.avi", "a.flv", "a.ts", "a.mpg", "a.ogv",
                                 "a.wmv", "a.ivf", "a.jpg", "a.png"}) {
    for (int round = 0; round < 200; ++round) {
      std::string bytes = read(file).substr(0, 20 + random() % 2000);
      for (int i = 0; i < 8; ++i) bytes[random() % bytes.size()] = "\0\1\x7f\x80\xff"[random() % 5];
      write("changed", bytes);
      const PictureKind kind = kind_of_picture(bytes);
      if (kind == PictureKind::unknown) is_whole("changed");
      try {
        if (kind != PictureKind::unknown) ++pictures;
        EXPECT_TRUE(kind == PictureKind::unknown || decoder.decode(bytes).frame);
      } catch (const Error& error) {
        EXPECT_TRUE(file == "a.jpg" || file == "a.png") << error.what();
      }
      EXPECT_TRUE(file == "a.jpg" || !is_whole_jpeg(bytes));
    }
  }
  EXPECT_GT(pictures, 200);
}

}  // namespace
}  // namespace edgepipe::test
