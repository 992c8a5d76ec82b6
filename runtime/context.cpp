#include "context.hpp"

#include <pthread.h>

namespace layoutbench::runtime {
namespace {

void connect_once(Context& state) {
  if (state.channel.is_open()) return;
  require(state.channel.open(), cudaErrorNoDevice);  // so it never passes for a GPU outside `profile`
  state.channel.ask({.call = Call::describe_gpu});
  state.channel.receive(&state.gpu, sizeof state.gpu);
  pthread_atfork(nullptr, nullptr, [] {
    context().was_forked = true;
    context().channel.abandon();
  });
}

}  // namespace

Context& context() {
  static Context& state = *new Context;
  return state;
}

cudaError_t& last_error() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

cudaError_t query(const std::function<void()>& body) {
  Context& state = context();
  try {
    require(!state.was_forked, cudaErrorInitializationError);
    const std::lock_guard lock(state.mutex);
    connect_once(state);
    body();
    return cudaSuccess;
  } catch (const cudaError_t& error) {
    return error == cudaErrorNotReady ? error : last_error() = error;  // that is an answer, and no error
  } catch (const std::bad_alloc&) {
    return last_error() = cudaErrorMemoryAllocation;
  }
}

void report_fault() {
  context().seen_sticky_error = context().sticky_error.load();
  require(context().sticky_error == cudaSuccess, context().sticky_error);
}

cudaError_t call(const std::function<void()>& body) {
  return query([&] {
    report_fault();
    body();
  });
}

}  // namespace layoutbench::runtime
