// A queue's operations and its reduction in one kernel.
//
// Each thread interprets the program on a few elements at a time, in slots of shared memory that no
// other thread touches. A few lanes of a warp share a cell, so the worst cell's norm needs only
// shuffles. The last block to finish joins the blocks' results, in a fixed order, and writes the
// answer to pinned memory, where the host is watching for it.
#include "vector/queue.h"

#include <utility>

#include "device/batch/copies.cuh"
#include "device/launch.cuh"
#include "vector/formulas.h"
#include "vector/program.h"

namespace cw {
namespace {

constexpr int kThreads = 128;
constexpr int kPairs = 2;
constexpr int kWidth = 2 * kPairs;  // elements that a thread works on at a time
constexpr int kWarps = kThreads / kWarp;

// How threads walk the arrays. Without cells to tell apart, each warp's run of elements poses as
// one.
struct Walk {
  int64_t cells;
  int64_t length;
  cw_strides strides;
  int elements;
  int lanes;         // that share a cell
  int lane_spacing;  // between those lanes
};

struct Answer {
  cw_reduced result;
  uint64_t ticket;  // written last
};

struct Meeting {
  cw_reduced *parts;   // one per block
  unsigned *arrivals;  // 0 between launches
  Answer *answer;
  uint64_t ticket;
};

struct Workspace {
  Meeting meeting;
  Walk flat, by_cell;
  int64_t resident_blocks[CW_PROGRAM_SLOTS + 1];  // on the whole card, by the slots in use
};

__device__ __forceinline__ double2 &slot(int number, int pair) {
  return dynamic_shared<double2>()[(number * kPairs + pair) * kThreads + threadIdx.x];
}

// The elements that a thread works on: the first kWidth of these, at most.
struct Run {
  int64_t first;
  int64_t spacing;
  int count;
};

__device__ __forceinline__ void load(const cw_program &program, Run run) {
#pragma unroll 1
  for (int k = 0; k < program.load_count; k++) {
    const int number = program.loads[k];
    const double *from = program.arrays[number] + run.first;
#pragma unroll
    for (int i = 0; i < kWidth; i++)
      if (i < run.count) start_copy(&slot(number, i / 2).x + i % 2, from + i * run.spacing);
  }
  finish_copies();
}

__device__ __forceinline__ void apply(const cw_step &step, cw_formula formula) {
  double2 z[kPairs];
#pragma unroll
  for (int pair = 0; pair < kPairs; pair++) {
    const double2 x = slot(step.x, pair);
    const double2 y = slot(step.y, pair);
    z[pair] = make_double2(cw_evaluate(formula, step.a, x.x, step.b, y.x),
                           cw_evaluate(formula, step.a, x.y, step.b, y.y));
  }
#pragma unroll
  for (int pair = 0; pair < kPairs; pair++) slot(step.z, pair) = z[pair];
}

__device__ __forceinline__ void execute(const cw_program &program) {
#pragma unroll 1
  for (int k = 0; k < program.step_count; k++) {
    const cw_step step = program.steps[k];
    if (step.formula == CW_FORMULA_SUM) {  // the most common, ahead of the jump table
      apply(step, CW_FORMULA_SUM);
      continue;
    }
    switch (step.formula) {
#define APPLY(formula, operands) \
  case formula: apply(step, formula); break;
      CW_EACH_FORMULA(APPLY)
      default: break;
    }
  }
}

__device__ __forceinline__ void store(const cw_program &program, Run run) {
#pragma unroll 1
  for (int k = 0; k < program.store_count; k++) {
    const int number = program.stores[k];
    double *to = program.arrays[number] + run.first;
#pragma unroll
    for (int i = 0; i < kWidth; i += 2) {
      const double2 z = slot(number, i / 2);
      if (i < run.count) to[i * run.spacing] = z.x;
      if (i + 1 < run.count) to[(i + 1) * run.spacing] = z.y;
    }
  }
}

__device__ __forceinline__ double gather(const cw_program &program, cw_reduction_kind kind,
                                         int count, double gathered) {
#pragma unroll
  for (int i = 0; i < kWidth; i += 2) {
    const double2 x = slot(program.x, i / 2);
    const double2 y = slot(program.y, i / 2);
    const double2 mask = program.masked ? slot(program.mask, i / 2) : make_double2(1, 1);
    if (i < count && mask.x > 0) gathered = cw_gather_term(kind, gathered, cw_term(kind, x.x, y.x));
    if (i + 1 < count && mask.y > 0)
      gathered = cw_gather_term(kind, gathered, cw_term(kind, x.y, y.y));
  }
  return gathered;
}

// Thread 0 gets the result of the whole block.
__device__ cw_reduced join_block(cw_reduction_kind kind, cw_reduced own) {
  __shared__ cw_reduced warps[kWarps];
  for (int distance = kWarp / 2; distance > 0; distance /= 2)
    own = cw_join(kind, own,
                  {__shfl_xor_sync(kAllLanes, own.value, distance),
                   __shfl_xor_sync(kAllLanes, own.cell, distance)});
  if (threadIdx.x % kWarp == 0) warps[threadIdx.x / kWarp] = own;
  __syncthreads();
  if (threadIdx.x == 0)
    for (int warp = 1; warp < kWarps; warp++) own = cw_join(kind, own, warps[warp]);
  return own;
}

__device__ void join_grid(cw_reduction_kind kind, cw_reduced own, const Meeting &meeting) {
  own = join_block(kind, own);
  bool last = false;
  if (threadIdx.x == 0) {
    meeting.parts[blockIdx.x] = own;
    __threadfence();
    last = atomicInc(meeting.arrivals, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  if (!__syncthreads_or(last)) return;
  own = cw_nothing_reduced(kind);
#pragma unroll 4
  for (unsigned block = threadIdx.x; block < gridDim.x; block += kThreads)
    own = cw_join(kind, own,
                  {__ldcg(&meeting.parts[block].value), __ldcg(&meeting.parts[block].cell)});
  own = join_block(kind, own);
  if (threadIdx.x != 0) return;
  meeting.answer->result = own;
  __threadfence_system();
  static_cast<volatile Answer *>(meeting.answer)->ticket = meeting.ticket;
}

template <bool kByCell>
__global__ void __launch_bounds__(kThreads)
    run_program(const __grid_constant__ cw_program program, Walk walk, Meeting meeting) {
  const auto kind = kByCell ? CW_REDUCE_WORST_CELL_RMS : cw_reduction_kind(program.kind);
  const int lane = threadIdx.x % kWarp;
  const int lane_bits = __ffs(walk.lanes) - 1;
  const int warp_cells = kWarp >> lane_bits;
  const int own_cell = walk.lane_spacing == 1 ? lane / walk.lanes : lane % warp_cells;
  const int own_element = lane / walk.lane_spacing % walk.lanes;
  cw_reduced result = cw_nothing_reduced(kind);
  for (int64_t base = (int64_t(blockIdx.x) * kWarps + threadIdx.x / kWarp) * warp_cells;
       base < walk.cells; base += int64_t(gridDim.x) * kWarps * warp_cells) {
    const int64_t cell = base + own_cell;
    double gathered = cw_no_term(kind);
    const int64_t start = cell * walk.strides.cell;
    const int elements = cell >= walk.cells ? 0
                         : kByCell          ? walk.elements
                                            : int(cw_min(walk.elements, walk.length - start));
    for (int element = own_element; element < elements; element += kWidth * walk.lanes) {
      const Run run = {start + element * walk.strides.entry, walk.lanes * walk.strides.entry,
                       (elements - element + walk.lanes - 1) >> lane_bits};
      load(program, run);
      execute(program);
      store(program, run);
      if (program.reduces) gathered = gather(program, kind, run.count, gathered);
    }
    if (kByCell)
      for (int distance = walk.lanes / 2; distance > 0; distance /= 2)
        gathered += __shfl_xor_sync(kAllLanes, gathered, distance * walk.lane_spacing);
    if (program.reduces && cell < walk.cells) result = cw_join(kind, result, {gathered, cell});
  }
  if (program.reduces) join_grid(kind, result, meeting);
}

size_t shared_bytes(int slots) {
  return size_t(slots) * kThreads * kWidth * sizeof(double);
}

Walk walk_flat(const cw_queue *queue) {
  const int64_t length = queue->cells * queue->elements;
  constexpr int kRun = kWidth * kWarp;
  return {cw_divide_up(length, kRun), length, {kRun, 1}, kRun, kWarp, 1};
}

// Neighbouring lanes take neighbours in memory: elements of a cell, or species-major cells.
Walk walk_by_cell(const cw_queue *queue) {
  const bool side_by_side = queue->layout == CW_SPECIES_MAJOR;
  const int most = !side_by_side ? kWarp : queue->elements < 128 ? 4 : 8;
  int lanes = 1;
  while (lanes < most && kWidth * lanes < queue->elements) lanes *= 2;
  return {queue->cells,
          queue->cells * queue->elements,
          cw_layout_strides(queue->layout, queue->cells, queue->elements),
          queue->elements,
          lanes,
          side_by_side ? kWarp / lanes : 1};
}

cw_status prepare(cw_queue *queue) {
  const OnDevice on_device(queue->context);
  cw_arena *arena = &queue->arena;
  Workspace *workspace = CW_NEW(arena, Workspace, 1);
  CW_TRY(arena->status);
  queue->workspace = workspace;
  workspace->flat = walk_flat(queue);
  workspace->by_cell = walk_by_cell(queue);
  CW_TRY(allow_shared(queue->context, run_program<false>, shared_bytes(CW_PROGRAM_SLOTS)));
  CW_TRY(allow_shared(queue->context, run_program<true>, shared_bytes(CW_PROGRAM_SLOTS)));
  for (int slots = 1; slots <= CW_PROGRAM_SLOTS; slots++) {
    int flat = 0;
    int by_cell = 0;
    CW_CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&flat, run_program<false>, kThreads,
                                                          shared_bytes(slots)));
    CW_CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&by_cell, run_program<true>, kThreads,
                                                          shared_bytes(slots)));
    workspace->resident_blocks[slots] =
        cw_min(flat, by_cell) * queue->context->card.multiprocessors;
  }
  Meeting &meeting = workspace->meeting;
  meeting.parts = static_cast<cw_reduced *>(
      cw_arena_take(arena, CW_DEVICE, workspace->resident_blocks[1], sizeof(cw_reduced)));
  meeting.arrivals = static_cast<unsigned *>(cw_arena_take(arena, CW_DEVICE, 1, sizeof(unsigned)));
  meeting.answer = static_cast<Answer *>(cw_arena_take(arena, CW_PINNED, 1, sizeof(Answer)));
  CW_TRY(arena->status);
  meeting.answer->ticket = 0;
  return cw_zero(queue->context, meeting.arrivals, sizeof(unsigned));
}

cw_status launch_program(const cw_queue *queue, const cw_program &program) {
  const auto *workspace = static_cast<const Workspace *>(queue->workspace);
  const bool by_cell = program.reduces && program.kind == CW_REDUCE_WORST_CELL_RMS;
  const Walk &walk = by_cell ? workspace->by_cell : workspace->flat;
  int64_t blocks = cw_divide_up(walk.cells * walk.lanes, kThreads);
  if (program.reduces) blocks = cw_min(blocks, workspace->resident_blocks[program.slot_count]);
  return launch(queue->context, by_cell ? run_program<true> : run_program<false>,
                {blocks, kThreads, shared_bytes(program.slot_count)}, program, walk,
                workspace->meeting);
}

// Launches the operations, and the reduction if there is one: in one program unless they name more
// arrays than it has slots.
cw_status launch_programs(const cw_queue *queue, int32_t count, const cw_reduction *reduction) {
  cw_program program;
  int32_t done = 0;
  do {
    cw_program_compile(queue->operations + done, count - done, reduction, &program);
    done += program.step_count;
    CW_TRY(launch_program(queue, program));
  } while (reduction ? !program.reduces : done < count);
  return CW_OK;
}

cw_status run(const cw_queue *queue) {
  return launch_programs(queue, queue->count, nullptr);
}

// Watching the ticket is quicker than a synchronisation. The stream is asked now and then, so that
// a kernel that has failed ends the wait.
cw_status await(const cw_context *context, const Meeting &meeting) {
  constexpr unsigned kLooksPerQuery = 1U << 16;
  for (unsigned looks = 1;
       __atomic_load_n(&meeting.answer->ticket, __ATOMIC_ACQUIRE) != meeting.ticket; looks++) {
    if (looks % kLooksPerQuery != 0) continue;
    const OnDevice on_device(context);
    const cudaError_t state = cudaStreamQuery(stream_of(context));
    if (state != cudaErrorNotReady) return check(state, "work queued on the stream");
  }
  return CW_OK;
}

// Between two steps CVODE takes a norm that needs two of the many arrays that it has just updated,
// and then updates them all again. A preview leaves the first update to join the second.
cw_status reduce(cw_queue *queue, const cw_reduction *reduction, cw_reduced *result) {
  Meeting &meeting = static_cast<Workspace *>(queue->workspace)->meeting;
  meeting.ticket++;
  cw_program preview;
  CW_TRY(cw_program_preview(queue->operations, queue->count, reduction, &preview)
             ? launch_program(queue, preview)
             : launch_programs(queue, std::exchange(queue->count, 0), reduction));
  CW_TRY(await(queue->context, meeting));
  *result = meeting.answer->result;
  return CW_OK;
}

}  // namespace
}  // namespace cw

const cw_queue_backend cw_cuda_queue = {cw::prepare, cw::run, cw::reduce};
