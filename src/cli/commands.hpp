#pragma once

#include <string>

#include "graph/draft.hpp"

/// Each command returns the exit status, or throws.
namespace edgepipe::cli {

/// What `run`, `batch` and `check` all take.
struct PipelineArguments {
  std::string pipeline;
  Overrides overrides;
  std::string device = "auto";
  std::string memory = "auto";
  std::string nvmm = "auto";
};

struct ProcessingArguments : PipelineArguments {
  bool overwrite = false;
  int frames_in_flight = 0;  ///< 0 leaves it to the device.
  std::string report;
};

struct RunArguments : ProcessingArguments {
  std::string trace;
  bool preview = false;
  std::string listen;
};

struct BatchArguments : ProcessingArguments {
  std::vector<std::string> inputs;
  std::string results;
  std::string format;
  std::string shard = "1/1";
  int jobs = 0;  ///< 0 leaves it to the machine.
  bool dry_run = false;
};

struct CheckArguments : PipelineArguments {
  bool dot = false;
};

struct ServeArguments {
  std::string config;
};

struct StagesArguments {
  std::string type;
  bool markdown = false;
};

struct SchemaArguments {
  std::string file = "pipeline";
};

struct DoctorArguments {
  bool json = false;
};

struct SelftestArguments {
  std::string device = "auto";
  std::string nvmm = "auto";
  bool json = false;
};

struct CalibrateArguments {
  std::vector<std::string> inputs;
  std::vector<std::string> settings;
  std::string output;
  std::string board = "9x6";
  std::string model = "pinhole";
  std::string camera_name = "camera";
  int views = 30;
  bool overwrite = false;
};

struct RepairArguments {
  std::vector<std::string> paths;
  bool dry_run = false;
};

struct ExportArguments {
  std::string recording;
  std::string from;
  std::string to;
  std::string output;
  bool overwrite = false;
};

int run(const RunArguments& arguments);
int preview(const RunArguments& arguments);
int run_batch(const BatchArguments& arguments);
int check(const CheckArguments& arguments);
int serve(const ServeArguments& arguments);
int stages(const StagesArguments& arguments);
int schema(const SchemaArguments& arguments);
int doctor(const DoctorArguments& arguments);
int selftest(const SelftestArguments& arguments);
int run_calibrate(const CalibrateArguments& arguments);
int run_export(const ExportArguments& arguments);
int repair(const RepairArguments& arguments);

}  // namespace edgepipe::cli
