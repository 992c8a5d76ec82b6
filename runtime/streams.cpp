// Streams, events and host functions.
#include <algorithm>

#include "context.hpp"

namespace layoutbench::runtime {
namespace {

constexpr int kHighestPriority = -5;
constexpr double kEventNanoseconds = 500;  // their resolution on a GPU; no two events are at the same time

// Host code may block, and other threads' calls must go on meanwhile.
void call_unlocked(const std::function<void()>& function) {
  context().mutex.unlock();
  const std::shared_ptr<void> relock(nullptr, [](void*) { context().mutex.lock(); });
  function();
}

void wait_for(cudaStream_t stream) {
  require(!stream_of(stream).is_capturing(), cudaErrorStreamCaptureUnsupported);
}

}  // namespace

// The null stream is taken for the thread's own. That differs from the legacy one only in what waits for
// what.
Stream& stream_of(cudaStream_t handle) {
  static Stream& legacy = *new Stream;
  thread_local Stream& own = *new Stream;
  if (handle == cudaStreamLegacy) return legacy;
  return handle == nullptr || handle == cudaStreamPerThread ? own : context().streams.at(handle);
}

void submit(cudaStream_t handle, Work work) {
  Stream& stream = stream_of(handle);
  if (!stream.is_capturing()) return work();
  stream.capture->works.push_back(std::move(work));
}

extern "C" {

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return call([&] {
    require(stream != nullptr && flags <= cudaStreamNonBlocking);
    *stream = context().streams.add({flags, std::clamp(priority, kHighestPriority, 0)});
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call([&] { context().streams.remove(stream); });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return call([&] {
    if (least != nullptr) *least = 0;
    if (greatest != nullptr) *greatest = kHighestPriority;
  });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return call([&] { out(priority) = stream_of(stream).priority; });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return call([&] { out(flags) = stream_of(stream).flags; });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return call([&] {
    stream_of(stream);
    out(id) = address_of(stream != nullptr ? stream : cudaStreamLegacy);
  });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return call([&] {
    stream_of(stream);
    out(device) = 0;
  });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID id,
                                   const cudaStreamAttrValue* value) {
  return call([&] { stream_of(stream).attributes[id] = out(value); });
}

cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaStreamAttrID id, cudaStreamAttrValue* value) {
  return call([&] { out(value) = stream_of(stream).attributes[id]; });
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  return call([&] { stream_of(to).attributes = stream_of(from).attributes; });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call([&] { wait_for(stream); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

cudaError_t cudaDeviceSynchronize() {
  return call([] {});
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return call([&] {
    require(function != nullptr);
    submit(stream, [function, data] { call_unlocked([&] { function(data); }); });
  });
}

// Unlike a host function, a callback is also called after a kernel's fault, and is told of it.
cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned flags) {
  return query([&] {
    require(callback != nullptr && flags == 0);
    wait_for(stream);
    call_unlocked([&, status = context().sticky_error] { callback(stream, status, data); });
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call([&] {
    require(event != nullptr &&
            flags <= (cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess));
    require((flags & cudaEventInterprocess) == 0 || (flags & cudaEventDisableTiming) != 0);
    *event = context().events.add({flags});
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call([&] { context().events.remove(event); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t handle, unsigned flags) {
  return call([&] {
    require(flags <= cudaEventRecordExternal);
    const Stream& stream = stream_of(handle);
    // In a capture, an ordinary event only lets other streams join it.
    const bool only_joins = stream.is_capturing() && flags != cudaEventRecordExternal;
    context().events.at(event).capture = only_joins ? stream.capture : nullptr;
    if (only_joins) return;
    submit(handle,
           [event] { context().events.at(event).nanoseconds = context().nanoseconds += kEventNanoseconds; });
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned flags) {
  return call([&] {
    require(flags <= cudaEventWaitExternal);
    Stream& stream = stream_of(handle);
    const std::shared_ptr<Capture>& capture = context().events.at(event).capture;
    if (!capture || capture->has_ended || capture == stream.capture) return;
    require(!stream.is_capturing(), cudaErrorStreamCaptureMerge);
    stream.capture = capture;
    stream.began_capture = false;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call([&] { context().events.at(event); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

cudaError_t elapsed_time(float* milliseconds, cudaEvent_t start, cudaEvent_t end) asm("cudaEventElapsedTime");
cudaError_t elapsed_time(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return call([&] {
    const auto time_of = [](cudaEvent_t handle) {
      const Event& event = context().events.at(handle);
      require(event.nanoseconds >= 0 && (event.flags & cudaEventDisableTiming) == 0,
              cudaErrorInvalidResourceHandle);
      return event.nanoseconds;
    };
    out(milliseconds) = static_cast<float>((time_of(end) - time_of(start)) / 1e6);
  });
}
}

LAYOUTBENCH_ALIAS(cudaStreamGetPriority, _ptsz);
LAYOUTBENCH_ALIAS(cudaStreamGetFlags, _ptsz);
LAYOUTBENCH_ALIAS(cudaStreamGetId, _ptsz);
LAYOUTBENCH_ALIAS(cudaStreamGetDevice, _ptsz);
LAYOUTBENCH_ALIAS(cudaStreamSetAttribute, _ptsz);
LAYOUTBENCH_ALIAS(cudaStreamGetAttribute, _ptsz);
LAYOUTBENCH_ALIAS(cudaStreamCopyAttributes, _ptsz);
LAYOUTBENCH_ALIAS(cudaStreamSynchronize, _ptsz);
LAYOUTBENCH_ALIAS(cudaStreamQuery, _ptsz);
LAYOUTBENCH_ALIAS(cudaLaunchHostFunc, _ptsz);
LAYOUTBENCH_ALIAS(cudaStreamAddCallback, _ptsz);
LAYOUTBENCH_ALIAS(cudaEventRecordWithFlags, _ptsz);
LAYOUTBENCH_ALIAS(cudaEventRecord, _ptsz);
LAYOUTBENCH_ALIAS(cudaStreamWaitEvent, _ptsz);
LAYOUTBENCH_ALIAS(cudaEventElapsedTime, _v2);
asm(".globl cudaThreadSynchronize\n.set cudaThreadSynchronize, cudaDeviceSynchronize");

}  // namespace layoutbench::runtime
