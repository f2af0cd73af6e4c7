// A user's own CUDA code as a stage.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <opencv2/imgproc.hpp>

#include "graph/tuning.hpp"
#include "stages/custom/kernel_cache.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/nvrtc.hpp"
#include "tests/support/workspace.hpp"

namespace edgepipe::test {
namespace {

constexpr const char* kPixelHead = "__device__ float pixel(const Image& in, int x, int y) ";

class KernelFolder : public Workspace {
 protected:
  void SetUp() override {
    Workspace::SetUp();
    if (!has_nvrtc()) GTEST_SKIP() << "needs NVRTC";
    setenv("XDG_CACHE_HOME", path("cache").c_str(), 1);
  }

  void TearDown() override {
    unsetenv("XDG_CACHE_HOME");
    Workspace::TearDown();
  }

  void write_kernel(const std::string& code, const std::string& keys = "") const {
    write("k.cu", code);
    write("p.yaml", "stages:\n  - {type: kernel, file: k.cu, " + keys + "}\n");
  }
};

class KernelChecks : public KernelFolder {
 protected:
  void expect_complaint(const std::string& message) const {
    expect_refusal("edgepipe check p.yaml --device cpu", 2, message);
  }

  std::vector<std::filesystem::path> cached() const {
    const std::filesystem::directory_iterator folder(path("cache/edgepipe/kernels"));
    return {begin(folder), end(folder)};
  }
};

TEST_F(KernelChecks, TheExamplesCompileWithoutAGpuAndSayThatTheyNeedOne) {
  for (const std::string name : {"emboss", "focus-peaking"}) {
    EXPECT_THAT(succeed("edgepipe check --device cpu custom/" + name),
                testing::HasSubstr("needs a GPU to run"));
    expect_refusal("edgepipe run --device cpu -i test:// -o a.png custom/" + name, 2,
                   "needs a GPU");
  }
  for (const std::string slip : {"emboss", "custom/embos", "custom/emboss.yaml"})
    expect_refusal("edgepipe check " + slip, 2, "did you mean 'custom/emboss'?");
  EXPECT_THAT(files(), testing::ElementsAre("cache"));
}

TEST_F(KernelChecks, NoKeyOfItCanBeChangedWhileItRuns) {
  write_kernel(kPixelHead + std::string("{ return params::level; }"), "parameters: {level: 1}");
  Draft draft = read_draft(read_document(path("p.yaml")));
  apply_overrides({{"test://"}, {}, {}}, draft);
  const PipelineSpec pipeline{"p", path("p.yaml"), nullptr,
                              std::make_shared<Graph>(build_graph(draft, path("")))};
  for (const std::string key : {R"("file": "k.cu")", R"("entry": "other")", R"("block_width": 8)",
                                R"("parameters": {"level": 2})"})
    EXPECT_THROW(with_changes(pipeline, R"({"kernel": {)" + key + "}}"), Forbidden) << key;
}

TEST_F(KernelChecks, TheManualsKernelsCompile) {
  const std::string page = read_file(source_dir() / "docs/custom-kernels.md");
  const auto block = [&](const std::string& language, std::size_t from) {
    const std::size_t start = page.find('\n', page.find("```" + language, from)) + 1;
    return page.substr(start, page.find("```", start) - start);
  };
  int kernels = 0;
  for (std::size_t at = 0; (at = page.find("```cuda", at + 1)) != std::string::npos; ++kernels) {
    const std::string code = block("cuda", at);
    write(code.substr(3, code.find('\n') - 3), code);  // Its first line is its name.
    write("p.yaml", block("yaml", at));
    succeed("edgepipe check p.yaml --device cpu");
  }
  EXPECT_GE(kernels, 2);
}

TEST_F(KernelChecks, AnErrorPointsAtTheUsersLine) {
  write_kernel(fmt::format("// error: none here\n{}{{\n  int unused;\n  return in(x, z);\n}}\n",
                           kPixelHead));
  expect_complaint("k.cu:4: identifier \"z\" is undefined");

  succeed("mkdir 'odd (1)'");
  write("odd (1)/a.cuh", "#pragma once\n#include \"../k.cu\"\n#include \"b.cuh\"\n");
  write("odd (1)/b.cuh", "\nconstexpr float kHalf = 0.5 +;\n");
  write_kernel(
      fmt::format("#pragma once\n#include \"odd (1)/a.cuh\"\n{}{{ return kHalf; }}", kPixelHead));
  expect_complaint("odd (1)/b.cuh:2: expected an expression");

  write_kernel("\n#include \"absent.h\"\n");
  expect_complaint("k.cu:2: ");
}

TEST_F(KernelChecks, WarningsPointAtTheUsersLineEvenFromTheCache) {
  write_kernel(
      fmt::format("{}{{\n  int error;\n  if (x = 3) return 1;\n  return 0;\n}}\n", kPixelHead));
  for (const char* from : {"the compiler", "the cache"}) {
    const Finished finished = shell("edgepipe check p.yaml --device cpu");
    EXPECT_EQ(finished.status, 0) << from;
    EXPECT_THAT(finished.err, testing::HasSubstr("k.cu:2: variable \"error\" was declared"))
        << from;
    EXPECT_THAT(finished.err, testing::HasSubstr("k.cu:3: use of \"=\" where")) << from;
  }
  EXPECT_EQ(shell("edgepipe check custom/focus-peaking --device cpu").err, "");
}

TEST_F(KernelChecks, GeneratedCodeIsBlamedOnWhatItsLineDirectiveNames) {
  const auto write_body = [&](const std::string& body) {
    write_kernel(fmt::format("#line 40 \"look.cu.in\"\n{}{{\n{}\n}}\n", kPixelHead, body));
  };
  write_body("return z;");
  expect_complaint("look.cu.in:41: identifier \"z\" is undefined");
  write_body("int unused; return 0;");
  EXPECT_THAT(shell("edgepipe check p.yaml --device cpu").err,
              testing::HasSubstr("look.cu.in:41: variable \"unused\" was declared"));
}

TEST_F(KernelChecks, TenWarningsAreShownOnceThoughTwoStagesShareTheFile) {
  write_kernel(fmt::format("{}{{\n  int a, b, c, d, e, f, g, h, i, j, k, l;\n  return 0;\n}}\n",
                           kPixelHead));
  write("p.yaml", "stages: [{type: kernel, file: k.cu}, {name: again, type: kernel, file: k.cu}]");
  const std::string said = shell("edgepipe check p.yaml --device cpu").err;
  EXPECT_EQ(std::ranges::count(said, '\n'), 10) << said;
  EXPECT_THAT(said, testing::HasSubstr("\"j\" was declared but never referenced (and 2 more)"));
}

TEST_F(KernelChecks, TheCacheGivesBackWhatTheCompilerMade) {
  const Compilation compilation{
      "__global__ void mine() { int unused; }", {}, "mine", {"-arch=sm_87"}};
  const Compiled made = compile_or_recall(compilation);
  ASSERT_EQ(cached().size(), 1);
  ASSERT_THAT(made.image.code, testing::StartsWith("\177ELF"));
  const Compiled recalled = compile_or_recall(compilation);
  EXPECT_EQ(recalled.image.entry, "_Z4minev");
  EXPECT_EQ(recalled.image.code, made.image.code);
  EXPECT_THAT(recalled.log, testing::HasSubstr("unused"));
}

TEST_F(KernelChecks, SlipsThatWouldCompileAreRefusedAtTheUsersLine) {
  const auto write_body = [&](const std::string& body, const std::string& keys = "") {
    write_kernel(fmt::format("{}{{\n{}}}\n", kPixelHead, body), keys);
  };
  write_body("if (x > 3) return 1;");
  expect_complaint("k.cu:2: missing return statement");
  write_body("return in(x + 0.5f, y);");
  expect_complaint("k.cu:2: static assertion failed with \"in(x, y) takes whole numbers");
  write_body("float2 a = {1, 2}; return mix(a, a, 0.5f).x;");
  expect_complaint("k.cu:2: no operator \"-\" matches");
  write_body("return mix(in(x, y), 255, params::depth);", "parameters: {depth: 0.5}");
  succeed("edgepipe check p.yaml --device cpu");
  expect_refusal("edgepipe check p.yaml --device cpu --set kernel.parameters.dept=1", 2,
                 "the code has no params::dept;");
}

TEST_F(KernelChecks, ABatchOrAServiceOnTheCpuIsRefusedAtOnce) {
  write_kernel(kPixelHead + std::string("{ return 1; }"));
  write("a.mp4", "");
  expect_refusal("edgepipe batch p.yaml a.mp4 -o made --device cpu", 2, "needs a GPU");
  write("p.yaml", "sources: {input: {uri: 'test://'}}\nstages: [{type: kernel, file: k.cu}]");
  write("s.yaml", "device: cpu\npipelines: {one: p.yaml}");
  expect_refusal("edgepipe check s.yaml", 2, "needs a GPU");
  write("s.yaml", "pipelines: {one: p.yaml}");
  EXPECT_THAT(succeed("edgepipe check s.yaml"), testing::HasSubstr("needs a GPU to run"));
}

TEST_F(KernelChecks, AMissingOrMisshapenFunctionIsNamed) {
  write_kernel("__global__ void mine(Image in, Output out) {}");
  expect_complaint("as the stage's 'entry'");
  write_kernel("");
  expect_complaint("must define '__device__ float pixel(const Image& in, int x, int y)'");
  write_kernel(kPixelHead + std::string("{ return 1; }"), "format: rgb");
  expect_complaint("must define '__device__ float3 pixel(");
  write_kernel("__global__ void mine(float* pixels) {}", "entry: mine");
  expect_complaint("must define '__global__ void mine(Image in, Output out)'");
  write_kernel("__device__ void mine(Image in, Output out) {}", "entry: mine");
  expect_complaint("must define '__global__ void mine(Image in, Output out)'");
}

TEST_F(KernelChecks, ParametersAndNamesCannotBeCode) {
  const std::string code = kPixelHead + std::string("{ return 1; }");
  write_kernel(code, "parameters: {a: '1; int b = 2'}");
  expect_complaint("p.yaml:2: ");
  write_kernel(code, "parameters: {'a = 1; int b': 2}");
  expect_complaint("must be a name of letters, digits and _");
  write_kernel(code, "parameters: {fine: 1, float: 2}");
  expect_complaint("p.yaml:2: 'float' means something in CUDA C++");
  write_kernel(code, "entry: 'a); b('");
  expect_complaint("must be a name of letters, digits and _");
  write_kernel(code, "block_width: 64, block_height: 32");
  expect_complaint("at most 1024");
  write_kernel(std::string(1'000'001, ' '));
  expect_complaint("the limit for a kernel's file");
}

TEST_F(KernelChecks, NvrtcIsLoadedOnlyForWhatIsNotCached) {
  const auto loads_nvrtc = [&](const std::string& arguments) {
    const Finished finished = shell("LD_DEBUG=files edgepipe check --device cpu " + arguments);
    EXPECT_EQ(finished.status, 0) << arguments;
    return finished.err.find("libnvrtc") != std::string::npos;
  };
  write("gain.h", "constexpr float kGain = 2;");
  write_kernel(fmt::format("#include \"gain.h\"\n{}{{ return kGain * params::a; }}", kPixelHead),
               "parameters: {a: 1}");
  EXPECT_FALSE(loads_nvrtc("edges"));
  EXPECT_TRUE(loads_nvrtc("p.yaml"));
  EXPECT_FALSE(loads_nvrtc("p.yaml"));

  std::filesystem::resize_file(cached().at(0), std::filesystem::file_size(cached().at(0)) - 1);
  EXPECT_TRUE(loads_nvrtc("p.yaml"));
  EXPECT_TRUE(loads_nvrtc("p.yaml --set kernel.parameters.a=2"));
  write("gain.h", "constexpr float kGain = 3;");
  EXPECT_TRUE(loads_nvrtc("p.yaml"));
  expect_refusal("EDGEPIPE_NVRTC=/absent.so edgepipe check p.yaml", 2,
                 "install CUDA's package cuda-nvrtc");
}

TEST_F(KernelChecks, TheCacheIsBoundedAndOptional) {
  write_kernel(kPixelHead + std::string("{ return 1; }"));
  succeed(
      "mkdir -p cache/edgepipe/kernels && cd cache/edgepipe/kernels && touch -d 2020-01-01 $(seq "
      "-f %g.kernel 300)");
  succeed("edgepipe check p.yaml --device cpu");
  EXPECT_EQ(cached().size(), kMaxCachedKernels);
  succeed("XDG_CACHE_HOME=$PWD/k.cu edgepipe check p.yaml --device cpu");
}

class UsersKernels : public KernelFolder, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    KernelFolder::SetUp();
    choose_backend(GetParam(), backend);
  }

  std::string stage(const std::string& code, const std::string& keys) const {
    write("k.cu", code);
    return fmt::format("{{type: kernel, file: '{}', {}}}", path("k.cu").string(), keys);
  }

  static std::string example(const std::string& name) {
    return read_file(source_dir() / "pipelines/custom" / name);
  }

  Backend backend{};
};

TEST_P(UsersKernels, EmbossEqualsOpenCv) {
  const std::string emboss = stage(example("emboss.cu"), "parameters: {depth: 1.5}");
  for (const PlaneShape size : {PlaneShape{1, 1}, {2, 3}, {333, 71}}) {
    const cv::Mat input = noise(size);
    cv::Mat expected;
    cv::filter2D(input, expected, -1, cv::Matx33f(-1.5, 0, 0, 0, 0, 0, 0, 0, 1.5), {-1, -1}, 128);
    EXPECT_EQ(max_difference(backend.apply(emboss, input), expected), 0) << input.size();
  }
}

TEST_P(UsersKernels, FocusPeakingPaintsWhereOpenCvsLaplacianIsLarge) {
  const cv::Mat input = scene(make_format(PixelFormat::rgb, 203, 77)).planes[0];
  cv::Mat gray;
  input.convertTo(gray, CV_32F);
  cv::cvtColor(gray, gray, cv::COLOR_RGB2GRAY);
  cv::Laplacian(gray, gray, -1);
  cv::Mat expected = input.clone().setTo(cv::Scalar(255, 9, 0), cv::abs(gray) > 30.0005);
  ASSERT_GT(max_difference(expected, input), 0);
  cv::cvtColor(expected, expected, cv::COLOR_RGB2RGBA);
  const std::string peaking =
      stage(example("focus-peaking.cu"),
            "entry: focus_peaking, format: rgb, block_width: 16, block_height: 16, "
            "parameters: {threshold: 30.0005, color: [255, 9, 0]}");
  EXPECT_EQ(max_difference(backend.apply(peaking, input), expected), 0);
}

TEST_P(UsersKernels, LumaRunsFromBlackToWhiteAndKeepsTheColour) {
  const Image input = noise(make_format(PixelFormat::nv12, 70, 33));
  EXPECT_EQ(
      max_difference(
          backend.apply(stage(kPixelHead + std::string("{ return in.sample(x, y); }"), ""), input),
          input),
      0);
  const Image inverted =
      backend.apply(stage(kPixelHead + std::string("{ return 255 - in(x, y); }"), ""), input);
  EXPECT_EQ(max_difference(inverted, {input.format, {16 + 235 - input.planes[0], input.planes[1]}}),
            0);
}

TEST_P(UsersKernels, MirrorsAtAnyDistanceAndKeepsAlpha) {
  const cv::Mat input = noise({9, 7, 4});
  cv::Mat wide;
  cv::copyMakeBorder(input, wide, 40, 0, 0, 50, cv::BORDER_REFLECT_101);
  cv::Mat expected = wide({50, 0, 9, 7}).clone();
  cv::mixChannels(input, expected, std::vector{3, 3});
  const std::string shift = stage(
      "float3 pixel(const Image& in, int x, int y) { return in(x + 50, y - 40); }", "format: rgb");
  EXPECT_EQ(max_difference(backend.apply(shift, input), expected), 0);
}

TEST_P(UsersKernels, SeeEachFramesTimeAmongReplayedStages) {
  const std::string clock =
      stage(kPixelHead + std::string("{ return 1000 * in.time + (params::on ? 1 : 0); }"),
            "parameters: {on: true}");
  const Graph graph =
      graph_of("stages: [{type: flip}, {type: box}, " + clock + ", {type: flip}, {type: median}]");
  const std::vector<Outcome> outcomes =
      backend.process_all(graph, std::vector(6, image_of(noise({40, 20}))));
  for (int i = 0; i < 6; ++i)
    EXPECT_EQ(max_difference(outcomes[i].images.at("output").planes[0],
                             cv::Mat(20, 40, CV_8U, 40 * i + 1)),
              0)
        << i;
}

RUN_ON(UsersKernels, "cuda_copy", "cuda_mapped");

}  // namespace
}  // namespace edgepipe::test
