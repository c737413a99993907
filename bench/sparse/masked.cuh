// The masked product beside GraphBLAS. Each time covers the product, its allocations and the sum.
#ifndef CELLWISE_BENCH_SPARSE_MASKED_CUH
#define CELLWISE_BENCH_SPARSE_MASKED_CUH

#include "graphblas.h"
#include "matrices.cuh"

namespace bench {

// The sum of C, which holds doubles or int64.
inline double masked_sum(const Matrix &a, const Matrix &b, const Matrix &mask,
                         cw_masked_options options) {
  cw_sparse *made = nullptr;
  must(cw_masked_product(a.get(), b.get(), mask.get(), &options, &made));
  const Matrix c(made);
  double real = 0;
  int64_t integer = 0;
  const bool whole = describe(c).type == CW_INT64;
  must(cw_sparse_reduce(c.get(), CW_PLUS, whole ? static_cast<void *>(&integer) : &real));
  return whole ? double(integer) : real;
}

// Both sides start from the same oriented graph, and the peer's faster method counts. Its method by
// rows falls further behind as the graphs grow, and is timed only on the smallest.
inline double compare_triangles(int32_t scale) {
  const Matrix graph = generate(Rmat{scale});
  int64_t triangles = 0;
  const double whole =
      median_seconds(3, [&] { must(cw_count_triangles(graph.get(), false, &triangles)); });
  cw_sparse *edges = nullptr;
  must(cw_sparse_orient(graph.get(), false, &edges));
  const Matrix l(edges);
  const cw_masked_options dots = {CW_PLUS_PAIR, false, true, false},
                          rows = {CW_PLUS_PAIR, false, false, false};
  double sum = 0, by_dots = 0, by_rows = NAN;
  const double time = median_seconds(5, [&] { sum = masked_sum(l, l, l, dots); });
  check(sum == double(triangles) && graphblas_sum(edges, edges, edges, dots, &by_dots) == sum &&
            (scale > 18 || graphblas_sum(edges, edges, edges, rows, &by_rows) == sum),
        "the counts differ");
  const double ratio = std::fmin(by_dots, by_rows) / time;
  std::printf(
      "rmat-%d %9d edges %11ld triangles  with orienting %6.1f ms  product %6.1f ms  "
      "GraphBLAS by dots %6.0f ms, by rows %6.0f ms  %5.1fx\n",
      scale, describe(l).entries, triangles, 1e3 * whole, 1e3 * time, 1e3 * by_dots, 1e3 * by_rows,
      ratio);
  return ratio;
}

inline Matrix transposed(const Matrix &matrix) {
  cw_sparse *made = nullptr;
  must(cw_sparse_transpose(matrix.get(), &made));
  return Matrix(made);
}

// C<M> = A' B over plus-times, with the operands held by rows and then by columns on both sides.
// "Copies" is the product after transposing both operands whole.
inline double compare_transposed(const char *name, const Matrix &a, const Matrix &b,
                                 const Matrix &mask) {
  const cw_masked_options by_rows = {CW_PLUS_TIMES, true, false, false};
  const cw_masked_options by_columns = {CW_PLUS_TIMES, false, true, false};
  const auto agree = [](double ours, double theirs) {
    check(std::abs(ours - theirs) <= 1e-9 * std::abs(theirs), "the sums differ");
  };
  double sum = 0, peer = 0, peer_by_columns = 0;
  const double time = median_seconds(3, [&] { sum = masked_sum(a, b, mask, by_rows); });
  agree(sum, graphblas_sum(a.get(), b.get(), mask.get(), by_rows, &peer));
  const double with_copies = median_seconds(3, [&] {
    const Matrix left = transposed(a);
    if (a == b)
      masked_sum(left, left, mask, by_columns);
    else
      masked_sum(left, transposed(b), mask, by_columns);
  });
  const Matrix left = transposed(a), other = a == b ? nullptr : transposed(b);
  const Matrix &right = other ? other : left;
  const double time_by_columns =
      median_seconds(3, [&] { sum = masked_sum(left, right, mask, by_columns); });
  agree(sum, graphblas_sum(left.get(), right.get(), mask.get(), by_columns, &peer_by_columns));
  std::printf(
      "A'B %-16s %8d, %8d, mask %8d  %6.1f ms  GraphBLAS %5.0f ms  %5.1fx  copies %6.1f ms  "
      "by columns %6.2f ms  GraphBLAS %6.1f ms\n",
      name, describe(a).entries, describe(b).entries, describe(mask).entries, 1e3 * time,
      1e3 * peer, peer / time, 1e3 * with_copies, 1e3 * time_by_columns, 1e3 * peer_by_columns);
  return peer / time;
}

// Masks from as large as the operands down to a thousandth of them.
inline void compare_transposed() {
  std::vector<double> ratios;
  const Matrix graph = generate(Rmat{18}), grid = generate(Grid{64, 27});
  ratios.push_back(compare_transposed("rmat-18", graph, graph, graph));
  ratios.push_back(compare_transposed("stencil27-64", grid, grid, grid));
  constexpr int32_t kSize = 1 << 20;
  const Matrix a = generate(Rmat{20}), b = generate(Band{kSize, 24, kSize});
  ratios.push_back(compare_transposed("mask of A", a, b, a));
  ratios.push_back(compare_transposed("diagonal mask", a, b, generate(Band{kSize, 1, 1})));
  ratios.push_back(compare_transposed("small mask", a, b, generate(Band{kSize, 16, kSize, 1024})));
  summarize("A'B", ratios);
}

}  // namespace bench

#endif
