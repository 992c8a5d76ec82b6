// Graphs that are captured from streams. A graph is its work in the order of the calls, which respects every
// dependency.
#include <utility>

#include "context.hpp"

namespace layoutbench::runtime {

extern "C" {

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return call([&] {
    require(mode <= cudaStreamCaptureModeRelaxed);
    require(handle != cudaStreamLegacy, cudaErrorStreamCaptureUnsupported);
    Stream& stream = stream_of(handle);
    require(!stream.is_capturing(), cudaErrorIllegalState);
    stream.capture = std::make_shared<Capture>();
    stream.began_capture = true;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return call([&] {
    Stream& stream = stream_of(handle);
    require(stream.is_capturing(), cudaErrorIllegalState);
    require(stream.began_capture, cudaErrorStreamCaptureUnmatched);
    stream.capture->has_ended = true;
    if (graph != nullptr) *graph = context().graphs.add(std::move(stream.capture->works));
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return call([&] {
    out(status) =
        stream_of(stream).is_capturing() ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  thread_local cudaStreamCaptureMode current = cudaStreamCaptureModeGlobal;
  return call([&] { std::swap(out(mode), current); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long) {
  return call([&] {
    require(executable != nullptr);
    *executable = context().executable_graphs.add(context().graphs.at(graph, cudaErrorInvalidValue));
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* result) {
  return call([&] {
    out(result) = {cudaGraphExecUpdateSuccess};
    context().executable_graphs.at(executable, cudaErrorInvalidValue) =
        context().graphs.at(graph, cudaErrorInvalidValue);
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return call([&] {
    context().executable_graphs.at(executable, cudaErrorInvalidValue);
    stream_of(stream);
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return call([&] {
    for (const Work& work : context().executable_graphs.at(executable, cudaErrorInvalidValue))
      submit(stream, work);
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return call([&] { context().graphs.remove(graph, cudaErrorInvalidValue); });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return call([&] { context().executable_graphs.remove(executable, cudaErrorInvalidValue); });
}
}

LAYOUTBENCH_ALIAS(cudaStreamBeginCapture, _ptsz);
LAYOUTBENCH_ALIAS(cudaStreamEndCapture, _ptsz);
LAYOUTBENCH_ALIAS(cudaStreamIsCapturing, _ptsz);
LAYOUTBENCH_ALIAS(cudaGraphInstantiate, WithFlags);
LAYOUTBENCH_ALIAS(cudaGraphUpload, _ptsz);
LAYOUTBENCH_ALIAS(cudaGraphLaunch, _ptsz);

}  // namespace layoutbench::runtime
