// Assembling fronts: a warp carries one piece of a row.
#include "device/qr/operations.cuh"

namespace cw::qr {
namespace {

constexpr int kWarps = 4;

__global__ void move_pieces(const cw_qr_move *__restrict__ moves, int count,
                            const int32_t *__restrict__ maps, const double *from, double *to) {
  constexpr int kEach = CW_QR_PIECE / kWarp;
  const int64_t index = int64_t(blockIdx.x) * kWarps + threadIdx.x / kWarp;
  const cw_qr_move piece = index < count ? moves[index] : cw_qr_move{};
  const int lane = threadIdx.x % kWarp;
  double values[kEach];
  int places[kEach];
#pragma unroll
  for (int k = 0; k < kEach; k++) {
    const int i = k * kWarp + lane;
    places[k] = i < piece.count && piece.map >= 0 ? maps[piece.map + i] : i;
  }
  await_turn();
#pragma unroll
  for (int k = 0; k < kEach; k++)
    values[k] = k * kWarp + lane < piece.count ? from[piece.from + k * kWarp + lane] : 0;
#pragma unroll
  for (int k = 0; k < kEach; k++)
    if (k * kWarp + lane < piece.count) to[piece.to + places[k]] = values[k];
}

cw_status move(const cw_context *context, const cw_qr_move *moves, cw_qr_range range,
               const int32_t *maps, const double *from, double *to) {
  const int count = range.end - range.begin;
  return launch_early(context, move_pieces, {cw_divide_up(count, kWarps), kWarps * kWarp},
                      moves + range.begin, count, maps, from, to);
}

}  // namespace
}  // namespace cw::qr

const cw_qr_operations cw_qr_cuda = {cw_zero,        cw::qr::move,    cw::qr::factor,
                                     cw::qr::update, cw::qr::reflect, cw::qr::substitute};
