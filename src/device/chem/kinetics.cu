// Kinetics on the GPU. Programs run with one thread per cell, and schedules with one block per
// tile.
#include <algorithm>

#include "device/chem/tile.cuh"

namespace cw::chem {
namespace {

constexpr int kProgramThreads = 128;
constexpr int kMostThreads = 640;     // two such blocks have 48 registers a thread
constexpr int kReservedBytes = 1024;  // of shared memory, for each block
constexpr int kMostGroups = 4;

// A schedule whose arrays are on the device.
struct Tiling {
  cw_schedule schedule;
  int groups;  // of cells in a tile
  int threads;
  bool on_chip;
};

struct Tables {
  cw_program programs[CW_PROGRAMS];
  Tiling tilings[CW_TARGETS];
  Shortcuts shortcuts;
};

__global__ void run_program(cw_program program, cw_kinetics_job job) {
  const int64_t cell = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  double stack[CW_STACK_DEPTH];
  if (cell < cw_round_up(job.cells, CW_KINETICS_PADDING))
    cw_run_program(program, &job, cell, 1, stack);
}

template <int kGroups>
__global__ void __launch_bounds__(kMostThreads, 2)
    run_on_chip(const __grid_constant__ cw_schedule s, const __grid_constant__ cw_kinetics_job job,
                const __grid_constant__ Shortcuts shortcuts, int ahead) {
  using Cells = Tile<kGroups, true>;
  const Cells tile(s, job, dynamic_shared<double>(), int64_t(blockIdx.x) * Cells::kCells);
  if (ahead) tile.prefetch_later(ahead);
  tile.run(shortcuts);
}

// A tile too large for shared memory lies in the block's part of `workspace`.
__global__ void __launch_bounds__(kMostThreads)
    run_off_chip(const __grid_constant__ cw_schedule s, const __grid_constant__ cw_kinetics_job job,
                 const __grid_constant__ Shortcuts shortcuts, double *workspace) {
  double *items = workspace + int64_t(blockIdx.x) * s.items * kGroup;
  for (int64_t tile = blockIdx.x; tile * kGroup < job.cells; tile += gridDim.x) {
    Tile<1, false>(s, job, items, tile * kGroup).run(shortcuts);
    __syncthreads();
  }
}

// A device array of type To, with `spare` zeros after its values.
template <class To, class From>
const From *upload(cw_arena *arena, const From *from, int64_t count, int64_t spare = 0) {
  To *converted = CW_NEW(arena, To, count + spare);
  if (converted) std::copy_n(from, count, converted);
  const void *copy = cw_arena_copy(arena, CW_DEVICE, converted, count + spare, sizeof(To));
  cw_arena_release(arena, converted);
  return static_cast<const From *>(copy);
}

void upload_schedule(cw_arena *arena, Tiling *tiling) {
  cw_schedule &s = tiling->schedule;
  const auto upload_items = tiling->on_chip ? upload<uint16_t, int32_t> : upload<uint32_t, int32_t>;
  const int terms = s.first_output + s.outputs;
  const int64_t spare = tiling->threads;
  s.products = reinterpret_cast<const cw_monomial *>(upload_items(
      arena, reinterpret_cast<const int32_t *>(s.products),
      int64_t(CW_MAX_FACTORS) * s.products_end[CW_MAX_FACTORS], CW_MAX_FACTORS * spare));
  s.slice_starts = upload<int32_t>(arena, s.slice_starts, s.level_starts[s.levels] + 1);
  s.coefficients = upload<double>(arena, s.coefficients, terms, spare);
  s.sources = upload_items(arena, s.sources, terms, spare);
}

int64_t tile_bytes(const cw_schedule &schedule, int groups) {
  return int64_t(sizeof(Quad)) * schedule.items * groups;
}

int knob(const char *name, int fallback) {  // TUNING
  const char *text = getenv(name);
  return text ? int(strtol(text, nullptr, 10)) : fallback;
}

// A tile is one group of cells, unless its outputs are too few to occupy a few warps. The blocks
// that fit a multiprocessor's shared memory divide its registers among them.
cw_status plan_tiling(const cw_kinetics_engine *engine, cw_target target, cw_arena *arena,
                      Tiling *tiling) {
  const cw_device_info &card = engine->context->card;
  const cw_schedule &estimate = engine->mechanism->host_schedules[target];
  int groups = 1;
  while (groups < kMostGroups && groups * estimate.outputs < 80 &&
         tile_bytes(estimate, 2 * groups) < card.shared_bytes_per_multiprocessor / 4)
    groups *= 2;
  groups = knob("G", groups);
  const cw_schedule_shape shape = {kWarp / groups, knob("P", 16), std::max(1, 4 / groups)};
  cw_arena scratch = {};
  cw_schedule &s = tiling->schedule;
  arena->status = cw_schedule_build(&scratch, &engine->mechanism->polynomials[target], shape, &s);
  const int64_t bytes = tile_bytes(s, groups);
  tiling->groups = groups;
  tiling->on_chip = bytes <= card.shared_bytes_per_block;
  const int64_t blocks = card.shared_bytes_per_multiprocessor / (bytes + kReservedBytes);
  tiling->threads =
      kWarp * int(cw_max(knob("L", 2), knob("W", 2 * kMostThreads / kWarp) / cw_max(blocks, 2)));
  if (getenv("G") && !tiling->on_chip) arena->status = CW_ERROR_LIMIT;  // TUNING
  if (arena->status == CW_OK) upload_schedule(arena, tiling);
  cw_arena_free(&scratch);
  return arena->status;
}

bool starts_with(cw_program program, std::initializer_list<cw_operation> operations) {
  return program.length >= int(operations.size()) &&
         std::equal(operations.begin(), operations.end(), program.code,
                    [](cw_operation a, const cw_instruction &b) { return a == b.operation; });
}

// Takes over each moving program that is nothing but one of the shortcuts.
void find_shortcuts(cw_kinetics_engine *engine, cw_arena *arena, Shortcuts *shortcuts) {
  const auto fills_item = [&](cw_program program) {
    return program.code[program.length - 1].index < engine->mechanism->polynomials[CW_RHS].slots;
  };
  const cw_program sum = engine->mechanism->programs[CW_PROGRAM_SPECIES];
  if (starts_with(sum, {CW_OP_SPECIES, CW_OP_ADD_SPECIES}) && sum.length == sum.code[1].run + 2 &&
      fills_item(sum)) {
    const int count = sum.length - 1;
    int32_t *summed = CW_NEW(arena, int32_t, count);
    for (int i = 0; summed && i < count; i++) summed[i] = sum.code[i].index;
    shortcuts->summed = upload<int32_t>(arena, summed, count);
    shortcuts->sum_count = count;
    shortcuts->sum_slot = sum.code[count].index;
    engine->within_schedule[CW_PROGRAM_SPECIES] = true;
  }
  if (sum.length > 0 && shortcuts->sum_count == 0) return;  // it may read SUN's slot
  const cw_program sun = engine->mechanism->programs[CW_PROGRAM_TIME];
  if (starts_with(sun, {CW_OP_TIME, CW_OP_SLOT, CW_OP_ADD, CW_OP_SUN}) && sun.length == 5 &&
      fills_item(sun)) {
    shortcuts->has_sun = true;
    shortcuts->offset_slot = sun.code[1].index;
    shortcuts->sun_slot = sun.code[4].index;
    engine->within_schedule[CW_PROGRAM_TIME] = true;
  }
}

cw_status prepare(cw_kinetics_engine *engine, cw_arena *arena) {
  Tables *tables = CW_NEW(arena, Tables, 1);
  CW_TRY(arena->status);
  engine->tables = tables;
  for (const cw_target target : {CW_RHS, CW_JACOBIAN})
    CW_TRY(plan_tiling(engine, target, arena, &tables->tilings[target]));
  for (int kind = 0; kind < CW_PROGRAMS; kind++) {
    const cw_program &program = engine->mechanism->programs[kind];
    tables->programs[kind] = {upload<cw_instruction>(arena, program.code, program.length),
                              program.length};
  }
  if (knob("S", 1)) find_shortcuts(engine, arena, &tables->shortcuts);
  return arena->status;
}

const Tables &tables_of(const cw_kinetics_engine *engine) {
  return *static_cast<const Tables *>(engine->tables);
}

int64_t off_chip_blocks(const cw_kinetics_engine *engine, int64_t cells) {
  return cw_min(cw_divide_up(cells, kGroup), engine->context->card.multiprocessors);
}

cw_kinetics_layout layout(const cw_kinetics_engine *engine, int64_t cells) {
  int64_t items = 0;
  for (const Tiling &tiling : tables_of(engine).tilings)
    if (!tiling.on_chip) items = cw_max(items, tiling.schedule.items);
  return {kGroup, off_chip_blocks(engine, cells) * items * kGroup};
}

cw_status run(const cw_kinetics_engine *engine, cw_program_kind kind, const cw_kinetics_job *job) {
  return launch(engine->context, run_program,
                {cw_divide_up(job->cells, kProgramThreads), kProgramThreads},
                tables_of(engine).programs[kind], *job);
}

cw_status evaluate(const cw_kinetics_engine *engine, cw_target target, const cw_kinetics_job *job) {
  const Tiling &tiling = tables_of(engine).tilings[target];
  if (!tiling.on_chip)
    return launch(engine->context, run_off_chip,
                  {off_chip_blocks(engine, job->cells), tiling.threads}, tiling.schedule, *job,
                  tables_of(engine).shortcuts, engine->workspace);
  constexpr decltype(&run_on_chip<1>) kKernels[] = {run_on_chip<1>, run_on_chip<2>,
                                                    run_on_chip<kMostGroups>};
  const Shape shape = {cw_divide_up(job->cells, int64_t(kGroup) * tiling.groups), tiling.threads,
                       size_t(tile_bytes(tiling.schedule, tiling.groups))};
  return launch(engine->context, kKernels[__builtin_ctz(tiling.groups)], shape, tiling.schedule,
                *job, tables_of(engine).shortcuts, knob("H", 0));
}

}  // namespace
}  // namespace cw::chem

const cw_kinetics_backend cw_cuda_kinetics = {cw::chem::prepare, cw::chem::layout, cw::chem::run,
                                              cw::chem::evaluate};
