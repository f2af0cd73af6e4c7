#pragma once

#include <cstddef>
#include <cstdint>

/// The part of ONNX Runtime's C API that is used. No system that edgepipe builds on packages its
/// header. The API is a table of functions that only ever grows, so their places are fixed.
namespace edgepipe::ort {

inline constexpr std::uint32_t kApiVersion = 16;

struct Allocator;
struct Environment;
struct MemoryInfo;
struct Metadata;
struct ProviderOptions;
struct RunOptions;
struct Session;
struct SessionOptions;
struct ShapeInfo;
struct Status;
struct TypeInfo;
struct Value;

/// What `OrtGetApiBase` points to.
struct ApiBase {
  void* const* (*api)(std::uint32_t version);
  const char* (*version)();
};

template <typename Signature>
struct Function {
  int place;
};

/// One that returns null, or why it failed.
template <typename... Parameters>
using Call = Function<Status*(Parameters...)>;

template <typename Object>
using Release = Function<void(Object*)>;

using Text = const char*;
using Size = std::size_t;
using Logger = void(void* data, int severity, Text category, Text id, Text place, Text message);

inline constexpr Function<Text(const Status*)> kGetErrorMessage{2};
inline constexpr Call<Logger*, void*, int, Text, Environment**> kCreateEnvWithCustomLogger{4};
inline constexpr Call<const Environment*> kDisableTelemetryEvents{6};
inline constexpr Call<const Environment*, Text, const SessionOptions*, Session**> kCreateSession{7};
inline constexpr Call<Session*, const RunOptions*, const Text*, const Value* const*, Size,
                      const Text*, Size, Value**>
    kRun{9};
inline constexpr Call<SessionOptions**> kCreateSessionOptions{10};
inline constexpr Call<SessionOptions*, int> kSetSessionGraphOptimizationLevel{23};
inline constexpr Call<SessionOptions*, int> kSetIntraOpNumThreads{24};
inline constexpr Call<RunOptions**> kCreateRunOptions{39};
inline constexpr Call<const MemoryInfo*, void*, Size, const std::int64_t*, Size, int, Value**>
    kCreateTensorWithData{49};
inline constexpr Call<Value*, void**> kGetTensorMutableData{51};
inline constexpr Call<const TypeInfo*, const ShapeInfo**> kCastTypeInfoToTensorInfo{55};
inline constexpr Call<const ShapeInfo*, int*> kGetTensorElementType{60};
inline constexpr Call<const ShapeInfo*, Size*> kGetDimensionsCount{61};
inline constexpr Call<const ShapeInfo*, std::int64_t*, Size> kGetDimensions{62};
inline constexpr Call<const Value*, ShapeInfo**> kGetTensorTypeAndShape{65};
inline constexpr Call<Text, int, int, int, MemoryInfo**> kCreateMemoryInfo{68};
inline constexpr Call<Allocator*, void*> kAllocatorFree{76};
inline constexpr Call<Allocator**> kGetAllocatorWithDefaultOptions{78};
inline constexpr Release<Status> kReleaseStatus{93};
inline constexpr Release<MemoryInfo> kReleaseMemoryInfo{94};
inline constexpr Release<Session> kReleaseSession{95};
inline constexpr Release<Value> kReleaseValue{96};
inline constexpr Release<RunOptions> kReleaseRunOptions{97};
inline constexpr Release<TypeInfo> kReleaseTypeInfo{98};
inline constexpr Release<ShapeInfo> kReleaseTensorTypeAndShapeInfo{99};
inline constexpr Release<SessionOptions> kReleaseSessionOptions{100};
inline constexpr Call<const Session*, Metadata**> kSessionGetModelMetadata{111};
inline constexpr Call<const Metadata*, Allocator*, Text, char**> kLookupCustomMetadata{116};
inline constexpr Release<Metadata> kReleaseModelMetadata{118};
inline constexpr Call<char***, int*> kGetAvailableProviders{125};
inline constexpr Call<char**, int> kReleaseAvailableProviders{126};
inline constexpr Call<SessionOptions*, Text, Text> kAddSessionConfigEntry{130};
inline constexpr Call<RunOptions*, Text, Text> kAddRunConfigEntry{165};

/// For a session's inputs, or its outputs.
struct Side {
  Call<const Session*, Size*> count;
  Call<const Session*, Size, TypeInfo**> type;
  Call<const Session*, Size, Allocator*, char**> name;
};

inline constexpr Side kInputs{{30}, {33}, {36}};
inline constexpr Side kOutputs{{31}, {34}, {37}};

struct ProviderCalls {
  Call<SessionOptions*, const ProviderOptions*> append;
  Call<ProviderOptions**> create;
  Call<ProviderOptions*, const Text*, const Text*, Size> update;
  Release<ProviderOptions> release;
  Call<ProviderOptions*, Text, void*> update_with_value;
};

inline constexpr ProviderCalls kTensorRt{{170}, {171}, {172}, {174}, {261}};
inline constexpr ProviderCalls kCuda{{204}, {205}, {206}, {208}, {263}};

}  // namespace edgepipe::ort
