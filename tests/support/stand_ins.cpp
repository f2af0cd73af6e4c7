#include "tests/support/stand_ins.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "tests/support/backends.hpp"

namespace edgepipe::test {

void StandIns::SetUp() {
  Workspace::SetUp();
  write("empty.yaml", "stages: []");
  write("blur.yaml", "stages: [{type: gaussian, size: 3}]");
  succeed(R"sh(mkdir ../plugins
folder=${GST_PLUGIN_SYSTEM_PATH:-$(pkg-config --variable=pluginsdir gstreamer-1.0)}
for name in coreelements app playback typefindfunctions 'videoconvert*' videotestsrc isomp4 \
    matroska videoparsersbad jpeg x264 x265 libav; do
  find "$folder/" -name "libgst$name.so" -exec ln -s {} ../plugins \;
done)sh");
  if (!on_real_gpu) return;
  // The tests may have been copied to the GPU's machine without these.
  if (shell(R"([[ -e ../plugins/libgstlibav.so && -d $0/stand-ins ]])").status != 0) {
    GTEST_SKIP() << "needs the stand-ins beside the tests, and GStreamer's libav plugin";
  }
}

std::string StandIns::edgepipe_on(const Machine& machine) const {
  return fmt::format(
      R"sh(rm -f ../ledger.json; env -u DISPLAY STAND_IN_LEDGER=../ledger.json STAND_IN_FAULTS='{}' \
STAND_IN_REAL_GPU={:d} LD_LIBRARY_PATH="$0/stand-ins/jetpack{}:$LD_LIBRARY_PATH" \
GST_PLUGIN_PATH_1_0="$0/stand-ins/{}" GST_PLUGIN_SYSTEM_PATH_1_0="$PWD/../plugins" \
GST_REGISTRY_1_0="$PWD/../registry" {} edgepipe-on-stand-ins )sh",
      machine.faults, on_real_gpu, machine.jetpack, machine.plugin, machine.variables);
}

nlohmann::json StandIns::ledger() const {
  if (!std::filesystem::exists(path("../ledger.json"))) return nlohmann::json::object();
  nlohmann::json counts = read_json("../ledger.json");
  EXPECT_EQ(counts["breaches"], "");
  EXPECT_EQ(counts.value("live surfaces", 0), 0);
  EXPECT_EQ(counts.value("live registrations", 0), 0);
  return counts;
}

nlohmann::json StandIns::run(const Machine& machine, const std::string& arguments) const {
  SCOPED_TRACE("faults: " + machine.faults);
  EXPECT_EQ(succeed(edgepipe_on(machine) + "run --overwrite --report report.json " + arguments),
            "");
  ledger();
  return read_json("report.json");
}

void StandIns::make_clip(const std::string& file, const std::string& settings) const {
  run({.plugin = "none"},
      fmt::format("empty.yaml -i test:// --set input.frames=60 --set input.width=330 "
                  "--set input.height=66 -o {} {}",
                  file, settings));
}

void StandInsOnBackend::SetUp() {
  Backend backend{};
  choose_backend(GetParam(), backend);
  if (IsSkipped()) return;
  on_real_gpu = GetParam() == "cuda";
  StandIns::SetUp();
}

}  // namespace edgepipe::test
