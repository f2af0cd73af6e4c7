#include <cstdlib>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/text.hpp"
#include "tests/support/process.hpp"

namespace edgepipe::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

/// The message with which the pipeline is refused, at the latest once the picture is known.
std::string refusal(const std::string& yaml, const Overrides& overrides = {{"test://"}, {}, {}}) {
  try {
    plan_of(graph_of(yaml, overrides), make_format(PixelFormat::nv12, 641, 481), MemoryMode::host);
  } catch (const UsageError& error) {
    return error.what();
  }
  return "accepted";
}

std::vector<std::string> wiring(const Graph& graph) {
  std::vector<std::string> lines;
  lines.reserve(graph.sources.size() + graph.stages.size() + graph.outputs.size());
  for (const SourceSpec& source : graph.sources)
    lines.push_back(source.name + " = " + source.label());
  for (const StageSpec& stage : graph.stages)
    lines.push_back(join(stage.inputs) + " > " + stage.name);
  for (const OutputSpec& output : graph.outputs)
    lines.push_back(output.input + " > " + output.label);
  return lines;
}

TEST(PipelineFile, RefusesAMistakeWithItsLineAndRemedy) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "1: the pipeline is empty; write 'stages: []'"},
      {"- {type: sobel}", "1: this must be a pipeline"},
      {"\nstage: []", "2: unknown key 'stage' in the pipeline; did you mean 'stages'?"},
      {"stages: {type: sobel}", "1: 'stages' must be a list"},
      {"stages:\n- sobel", "2: this must be a mapping such as {type: gaussian}, not 'sobel'"},
      {"stages:\n- {size: 3}", "2: a stage needs a 'type'"},
      {"stages:\n- {type:sobel}", "2: put a space after the colon"},
      {"stages:\n- {tpye: sobel}", "2: unknown key 'tpye' in a stage; did you mean 'type'?"},
      {"stages:\n- name: a\n  type: gausian",
       "3: unknown stage type 'gausian'; did you mean 'gaussian'?"},
      {"stages:\n- type: sharpen_everything",
       "2: unknown stage type 'sharpen_everything'; use one of: bilateral,"},
      {"stages:\n- type: gaussian\n  sigam: 2",
       "3: unknown key 'sigam' in stage gaussian; did you mean 'sigma'?"},
      {"stages:\n- type: gaussian\n  size: big",
       "3: 'size' must be an odd whole number from 1 to 31, not 'big'"},
      {"stages:\n- {type: gaussian, size: 4}",
       "2: 'size' must be an odd whole number from 1 to 31, not '4'"},
      {"stages:\n- {type: gaussian, size: 3.5}", "2: 'size' must be an odd"},
      {"stages:\n- {type: gaussian, size: 99999999999}", "2: 'size' must be an odd"},
      {"stages:\n- {type: gaussian, size: [3]}",
       "2: 'size' must be an odd whole number from 1 to 31, not a list"},
      {"stages:\n- type: gaussian\n  size:\n\n",
       "3: 'size' must be an odd whole number from 1 to 31, not nothing"},
      {"stages:\n- {type: gaussian, sigma: -1}",
       "2: 'sigma' must be a number from 0 to 100, not '-1'"},
      {"stages:\n- {type: gaussian, sigma: nan}", "2: 'sigma' must be a number"},
      {"stages:\n- type: gaussian\n  sigma: 1,5",
       "3: 'sigma' must be a number from 0 to 100, not '1,5'; write decimals with a point"},
      {"stages:\n- {type: gaussian, sigma: 1,5}",
       "2: unknown key '5' in stage gaussian; write decimals with a point"},
      {"stages:\n- {type: gaussian, sigma:2}", "2: put a space after 'sigma:'"},
      {"stages:\n- type: gaussian\n  sigma: 50",
       "3: sigma 50 needs a size of 301, and the limit is 31"},
      {"stages:\n- type: gaussian\n  size: 3\n  size: 5",
       "4: duplicate key 'size', already given at pipeline.yaml:3"},
      {"outputs:\n  a: {uri: a.mp4, bitrate: 4000}",
       "2: 'bitrate' must be a bit rate from 10kbps to 100Mbps, not '4000'; end it with its unit"},
      {"outputs:\n  a: {uri: a.mp4, bitrate: 101Mbps}", "2: 'bitrate' must be a bit rate"},
      {"outputs:\n  a: {uri: a.mp4, bitrate: Mbps}", "2: 'bitrate' must be a bit rate"},
      {"outputs:\n  a: {uri: a.mp4, keyframe_interval: 30}",
       "2: 'keyframe_interval' must be a duration from 1ms to 1min, not '30'; end it with its "
       "unit, one of ms, s, min"},
      {"outputs:\n  a: {uri: a.mp4, bitrate: 1Mbps, quality: 9}",
       "2: give either 'bitrate' or 'quality', not both"},
      {"outputs:\n  a: {uri: a.mp4, codec: h266}", "2: 'codec' must be one of h264, h265"},
      {"outputs:\n  a: {uri: a.png, codec: h265}",
       "2: 'codec' is for .mp4, .mkv, .ts, rtsp://, udp://, which output 'a' is not"},
      {"stages: []\nstages: []", "2: duplicate key 'stages'"},
      {"stages:\n- {type: threshold, method: otsy}",
       "2: 'method' must be one of fixed, otsu, not 'otsy'; did you mean 'otsu'?"},
      {"stages:\n- {type: threshold, invert: 2}", "2: 'invert' must be true or false"},
      {"stages:\n- {type: threshold, method: otsu, value: 9}",
       "2: method otsu finds the threshold itself"},
      {"stages:\n- {type: levels, black: 200, white: 100}", "2: 'black' must be below 'white'"},
      {"stages:\n- {type: resize}", "2: resize needs a width, a height or both"},
      {"stages:\n- {type: resize, height: 16000}", "2: the other side would be 21322 pixels"},
      {"stages:\n- {type: convert, format: gray, range: limited}",
       "2: only nv12 has a matrix and a range"},
      {"stages:\n- {type: convolve}", "2: stage convolve needs 'kernel'"},
      {"stages:\n- {type: convolve, kernel: []}", "2: 'kernel' has 0 rows"},
      {"stages:\n- {type: convolve, kernel: [1, 2, 1]}",
       "2: this must be a row of 'kernel' in brackets"},
      {"stages:\n- {type: convolve, kernel: [[1, 1]]}",
       "2: a row of 'kernel' has 2 numbers; it needs an odd number, up to 15"},
      {"stages:\n- type: convolve\n  kernel:\n  - [1]\n  - [1, 2, 1]",
       "5: row 2 of 'kernel' has 3 numbers, but the first has 1"},
      {"stages:\n- {type: convolve, kernel: [[x]]}", "2: this must be a number"},
      {"stages:\n- {type: convolve, kernel: [[1]], divisor: 0}", "2: 'divisor' must not be zero"},
      {"stages:\n- {type: sobel, name: a}\n- {type: sobel, name: a}", "3: duplicate name 'a'"},
      {"stages:\n- {type: sobel, name: \"a\\nb\"}", "2: a name must be one line"},
      {"stages:\n- {type: sobel}\n- type: levels\n  input: sobl",
       "4: input 'sobl' is no source or stage; did you mean 'sobel'?"},
      {"stages:\n- {type: sobel, input: [a, b]}",
       "2: 'input' must be the name of one source or stage"},
      {"stages:\n- {type: sobel, input: sobel}",
       "2: the stages form a cycle: 'sobel' reads 'sobel'"},
      {"stages:\n- {type: equalize, input: levels}\n- {type: sobel, input: levels}\n- {type: "
       "levels}",
       "3: the stages form a cycle: 'sobel' reads 'levels', which reads 'sobel'"},
      {"outputs:\n  a: {uri: a.y4m, input: gone}", "2: input 'gone' is no source or stage"},
      {"outputs:\n  a: {url: a.mp4}", "2: unknown key 'url' in output 'a'; did you mean 'uri'?"},
      {"outputs:\n  a: {input: input}", "2: output 'a' needs a 'uri'"},
      {"outputs:\n  a: {uri: a.avi}", "2: cannot tell what to write to 'folder/a.avi'"},
      {"outputs:\n  a: {uri: a.jsonl}", "2: 'input' gives no results to write"},
      {"stages:\n- type: gaussian\n  sigma: 1,5",
       "3: 'sigma' must be a number from 0 to 100, not '1,5'; write decimals with a point, not a "
       "comma"},
      {"stages:\n- {type: gaussian, sigma: 1,5}",
       "2: unknown key '5' in stage gaussian; write decimals with a point, not a comma"},
      {"stages:\n- type: gaussian\n\tsigma: 1", "3: not valid YAML: a tab indents this line"},
      {"outputs:\n  a: {uri: \"${EDGEPIPE_UNSET}\"}",
       "2: the environment variable EDGEPIPE_UNSET is not set"},
      {"sources:\n  a: {uri: x.mp4, widht: 3}",
       "2: unknown key 'widht' in source 'a'; did you mean 'width'?"},
      {"stages:\n\t- {type: sobel}", "2: not valid YAML: a tab indents this line"},
      {"stages: [\n", "2: not valid YAML"},
      {"stages: []\n---\nstages: []", "2: the YAML document has ended, but more follows"},
      {"stages: &a [*a]", "1: this alias refers to a value that contains it"},
  };
  for (const auto& [yaml, message] : cases) {
    EXPECT_THAT(refusal(yaml), StartsWith("pipeline.yaml:" + message)) << yaml;
  }
}

TEST(PipelineFile, RefusesWhatIsPastItsLimits) {
  EXPECT_THAT(refusal("stages: " + std::string(100'000, '[')),
              HasSubstr("nested more than 16 deep"));
  EXPECT_THAT(refusal(std::string(1'000'001, '#')), HasSubstr("larger than 1.0 MB"));

  std::string doubling = "a0: &a0 [x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 12; ++i) {
    doubling += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", i, i - 1);
  }
  EXPECT_THAT(refusal(doubling), HasSubstr("with its aliases expanded"));

  std::string many = "stages:\n";
  for (int i = 0; i < 256; ++i) many += "- {type: levels}\n";
  EXPECT_EQ(refusal(many), "accepted");
  EXPECT_THAT(refusal(many + "- {type: levels}"), HasSubstr("257 stages, and the limit is 256"));
}

TEST(PipelineFile, NeverShowsAPassword) {
  setenv("EDGEPIPE_SECRET", "hunter2", 1);
  for (const char* yaml : {"sources: {a: {uri: 'ftp://me:hunter2@camera/'}}",
                           "sources: {a: 'rtsp://me:hunter2@camera/'}",
                           "sources: {a: {uri: 'test://me:hunter2@camera/'}}",
                           "stages: [{type: gaussian, size: '${EDGEPIPE_SECRET}'}]"}) {
    EXPECT_THAT(refusal(yaml, {}),
                testing::AllOf(StartsWith("pipeline.yaml:1"), Not(HasSubstr("hunter2"))));
  }
}

TEST(PipelineFile, WiresDefaultsBranchesAndForwardReferences) {
  const Graph graph = graph_of(R"(
sources:
  cam: {uri: in.mp4}
stages:
  - {type: gaussian}
  - {type: gaussian}
  - {name: late, type: levels, input: [sobel]}
  - {type: sobel, input: cam}
outputs:
  first: {uri: /a.MP4, input: gaussian_2}
  last: {uri: "null://"}
)",
                               {});
  EXPECT_THAT(wiring(graph),
              ElementsAre("cam = folder/in.mp4", "cam > gaussian", "gaussian > gaussian_2",
                          "cam > sobel", "sobel > late", "gaussian_2 > /a.MP4", "sobel > null://"));
  EXPECT_THAT(graph.unread(), ElementsAre("late"));
}

TEST(PipelineFile, ReadsTheEnvironmentAsText) {
  setenv("EDGEPIPE_NAME", "a: [b], ${c}", 1);
  const Graph graph = graph_of("sources: {cam: {uri: '${EDGEPIPE_NAME}-$${HOME}.mp4'}}", {});
  EXPECT_EQ(graph.sources[0].path, "folder/a: [b], ${c}-${HOME}.mp4");
}

TEST(PipelineFile, ReadsTheSameHoweverItWasSaved) {
  const Image input = noise(make_format(PixelFormat::gray, 20, 10));
  const Image expected =
      cpu_backend().apply("{type: threshold, method: otsu, invert: true}", input);
  for (const char* yaml :
       {"\xEF\xBB\xBFstages:\r\n- type: threshold\r\n  method: otsu\r\n  invert: true\r\n",
        "---\nstages: [{type: Threshold, method: OTSU, invert: Yes}]\n...\n",
        R"({"stages": [{"type": "threshold", "method": "otsu", "invert": true}]})"}) {
    EXPECT_EQ(
        max_difference(cpu_backend().process(graph_of(yaml), input).images.at("output"), expected),
        0)
        << yaml;
  }
}

TEST(Overrides, ReplaceOrAddSourcesAndOutputs) {
  const std::string yaml = R"(
sources: {cam: {uri: "test://", width: 64, range: full}}
stages: [{type: histogram}, {type: sobel}]
outputs: {main: {uri: a.mp4, input: histogram}}
)";
  const Graph graph = graph_of(
      yaml, {{"dir/x=y.mp4"}, {"b.mp4", "c.png", "histogram=d.jsonl", "histogram=e.y4m"}, {}});
  EXPECT_THAT(wiring(graph), ElementsAre("cam = dir/x=y.mp4", "cam > histogram",
                                         "histogram > sobel", "histogram > b.mp4", "sobel > c.png",
                                         "histogram > d.jsonl", "histogram > e.y4m"));
  EXPECT_EQ(graph.sources[0].range, ColorRange::full);
}

TEST(Overrides, SetAnyKey) {
  const Graph graph =
      graph_of("stages: [{type: convolve, kernel: [[1]], offset: 9}]",
               {{"test://"},
                {"null://"},
                {"input.frames=7", "convolve.kernel=[[0, 0, 2]]", "convolve.offset=1"}});
  EXPECT_EQ(graph.sources[0].arguments.get<int>("frames"), 7);
  const cv::Mat input = (cv::Mat_<std::uint8_t>(1, 3) << 10, 20, 30);
  const cv::Mat expected = (cv::Mat_<std::uint8_t>(1, 3) << 41, 61, 41);
  EXPECT_EQ(
      max_difference(cpu_backend().process(graph, image_of(input)).images.at("output").planes[0],
                     expected),
      0);
}

TEST(Overrides, AreBlamedForTheirOwnMistakes) {
  const std::string yaml =
      "sources: {left: {uri: a.mp4}, right: {uri: b.mp4}}\nstages: [{type: sobel}]";
  EXPECT_THAT(refusal(yaml, {{"c.mp4"}, {}, {}}),
              StartsWith("-i: the pipeline has several sources (left, right)"));
  EXPECT_EQ(refusal(yaml, {{"rigth=c.mp4"}, {}, {}}),
            "-i: the pipeline has no source named 'rigth'; did you mean 'right'?");
  EXPECT_EQ(refusal(yaml, {{"left=c.mp4", "left=d.mp4"}, {}, {}}),
            "-i: the name 'left' is used twice");
  EXPECT_THAT(refusal(yaml, {{}, {}, {"sobel"}}), StartsWith("--set: write NAME.KEY=VALUE"));
  EXPECT_EQ(refusal(yaml, {{}, {}, {"sobol.size=5"}}),
            "--set sobol.size: nothing is named 'sobol'; did you mean 'sobel'?");
  EXPECT_THAT(refusal(yaml, {{}, {}, {"sobel.size=9"}}),
              StartsWith("--set sobel.size: 'size' must be"));
}

TEST(PipelineFile, ReadsAnEncodersOptions) {
  const auto options = [](const std::string& keys, const Overrides& overrides) {
    return graph_of("outputs: {a: {uri: a.mp4, " + keys + "}}", overrides)
        .outputs[0]
        .packets()
        ->encoder;
  };
  const Overrides plain{{"test://"}, {}, {}};
  EXPECT_EQ(options("bitrate: 2.5 mbps", plain).bits_per_second, 2'500'000);
  EXPECT_EQ(options("keyframe_interval: 500ms", plain).keyframe_seconds, 0.5);
  // What the command line says replaces what would contradict it.
  EXPECT_FALSE(options("bitrate: 1Mbps", {{"test://"}, {}, {"a.quality=9"}}).bits_per_second);
  EXPECT_FALSE(graph_of("outputs: {a: {uri: a.mp4, codec: h265}}", {{"test://"}, {"b.png"}, {}})
                   .outputs[0]
                   .packets());
}

}  // namespace
}  // namespace edgepipe::test
