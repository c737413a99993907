// The host-data pipeline on mock streams, which do their work as late, and in as odd an order, as
// the events allow. This program's runtime takes the place of CUDA's, so it needs no GPU.
#include <gtest/gtest.h>

#include <array>
#include <cstring>
#include <functional>
#include <random>

#include "batch/backend.h"
#include "core/context.h"
#include "core/runtime.h"
extern "C" {
#include "batch/pipeline.h"
}

namespace {

int64_t below(int64_t limit) {
  static std::mt19937 generator(1);  // NOLINT(bugprone-random-generator-seed): runs must repeat
  return int64_t(generator() % limit);
}

struct Stream {
  std::vector<std::function<bool()>> work;  // each gives false if it must still wait
  size_t done = 0;

  void advance() {
    if (done < work.size() && work[done]()) done++;
  }
};

struct Event {
  const Stream *stream;
  size_t place;

  bool reached() const { return stream->done >= place; }
};

std::array<Stream, 3> streams;
int streams_made = 0;
int64_t eager_stream = 0;

Stream &stream_of(const cw_context *context) {
  return *static_cast<Stream *>(context->stream);
}

Event end_of(const cw_context *context) {
  return {&stream_of(context), stream_of(context).work.size()};
}

cw_status wait_for(Event event) {
  while (!event.reached()) streams.at(below(8) ? eager_stream : below(3)).advance();
  return CW_OK;
}

cw_status queue(const cw_context *context, std::function<bool()> work) {
  stream_of(context).work.push_back(std::move(work));
  if (below(4) == 0) streams.at(below(3)).advance();
  return CW_OK;
}

cw_status copy_rows(const cw_context *context, void *to, size_t to_pitch, const void *from,
                    size_t from_pitch, size_t bytes, size_t rows) {
  EXPECT_GE(std::min(to_pitch, from_pitch), bytes);
  return queue(context, [=] {
    for (size_t row = 0; row < rows; row++)
      std::memcpy(static_cast<char *>(to) + row * to_pitch,
                  static_cast<const char *>(from) + row * from_pitch, bytes);
    return true;
  });
}

constexpr cw_runtime mock_runtime() {
  cw_runtime mock = {};
  mock.create_stream = [](auto, void **stream) {
    return *stream = &streams.at(++streams_made), CW_OK;
  };
  mock.destroy_stream = [](auto) { streams_made--; };
  mock.synchronize = [](auto context) { return wait_for(end_of(context)); };
  mock.allocate = [](auto, auto, size_t bytes, void **memory) {
    return *memory = new char[bytes], CW_OK;
  };
  mock.free = [](auto, auto, void *memory) { delete[] static_cast<char *>(memory); };
  mock.create_event = [](auto, void **event) { return *event = new Event{}, CW_OK; };
  mock.destroy_event = [](auto, void *event) { delete static_cast<Event *>(event); };
  mock.await_event = [](auto, void *event) { return wait_for(*static_cast<Event *>(event)); };
  mock.record_event = [](auto context, void *event) {
    *static_cast<Event *>(event) = end_of(context);
    return CW_OK;
  };
  mock.follow_event = [](auto context, void *event) {
    return queue(context, [awaited = *static_cast<Event *>(event)] { return awaited.reached(); });
  };
  mock.copy = [](auto context, void *to, const void *from, size_t bytes) {
    return copy_rows(context, to, bytes, from, bytes, bytes, 1);
  };
  mock.copy_rows = copy_rows;
  return mock;
}

constexpr cw_runtime runtime = mock_runtime();
cw_context context = {};

// Stands for a solve: x depends on every array, and on the cell's number.
void combine(const cw_systems &systems, int64_t first) {
  const cw_view *values = &systems.arrays[CW_VALUES];
  const cw_view *x = &systems.arrays[CW_X];
  for (int64_t cell = 0; cell < systems.cells; cell++) {
    for (int32_t k = 0; k < x->length; k++) {
      const double guess = systems.guess ? *cw_at(x, cell, k) : 0;
      *cw_at(x, cell, k) = 2 * *cw_at(&systems.arrays[CW_B], cell, k) +
                           *cw_at(values, cell, k % values->length) + guess + double(first + cell);
    }
  }
}

cw_status step(cw_engine * /*engine*/, const cw_systems *systems, int64_t first) {
  for (const cw_view &view : systems->arrays) EXPECT_FALSE(cw_is_on_host(&view));
  return queue(&context, [part = *systems, first] { return combine(part, first), true; });
}

cw_view random_view(int64_t cells, int32_t length, std::vector<double> &memory) {
  const cw_strides layouts[] = {
      {length, 1}, {length + 3, 1}, {1, cells}, {1, cells + 5}, {2, 2 * cells + 1}};
  const cw_strides strides = layouts[below(5)];
  memory.resize((cells - 1) * strides.cell + (length - 1) * strides.entry + 1);
  for (double &value : memory) value = double(below(1000));
  return {memory.data(), strides, length, cw_space(below(3))};
}

void expect_right(const cw_pipeline &pipeline, int64_t cells, int32_t entries, int32_t species) {
  std::vector<double> values, b, x;
  cw_systems systems = {};
  systems.cells = cells;
  systems.guess = below(2);
  systems.arrays[CW_VALUES] = random_view(cells, entries, values);
  systems.arrays[CW_X] = random_view(cells, species, x);
  systems.arrays[CW_B] = below(3) ? random_view(cells, species, b) : systems.arrays[CW_X];

  std::vector<double> right = x;
  cw_systems direct = systems;
  direct.arrays[CW_X].data = right.data();
  combine(direct, 0);
  ASSERT_EQ(cw_pipeline_run(&pipeline, &systems, step, nullptr), CW_OK);
  EXPECT_EQ(x, right);
  for (const Stream &stream : streams) EXPECT_EQ(stream.done, stream.work.size());
}

TEST(Pipeline, AnyOrderThatTheEventsAllowGivesTheRightAnswer) {
  context.backend = CW_BACKEND_CUDA;
  context.threads = 1;
  context.stream = streams.data();
  for (int trial = 0; trial < 1000 && !HasFailure(); trial++) {
    const int64_t cells = 1 + below(trial % 3 ? 300 : 3);
    const auto entries = int32_t(1 + below(7));
    const auto species = int32_t(1 + below(5));
    streams = {};
    eager_stream = below(3);
    cw_pipeline pipeline;
    const int64_t length = (entries + 2 * species) * cw_min(cells, CW_WIDEST_TILE) * (1 + below(3));
    ASSERT_EQ(cw_pipeline_make(&pipeline, &context, length), CW_OK);
    for (int run = 0; run < 2; run++) expect_right(pipeline, cells, entries, species);
    cw_pipeline_free(&pipeline);
  }
}

}  // namespace

const cw_runtime *const cw_cuda_runtime = &runtime;
