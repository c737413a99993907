// The benchmark's matrices. Each is a function from a number to an entry, so the GPU generates it.
#ifndef CELLWISE_BENCH_SPARSE_MATRICES_CUH
#define CELLWISE_BENCH_SPARSE_MATRICES_CUH

#include "harness.cuh"

namespace bench {

struct Entry {
  int32_t row, column;
  double value;
};

__host__ __device__ inline uint64_t mix(uint64_t bits) {
  bits = (bits + 1) * 0x9E3779B97F4A7C15ULL;
  bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93ULL;
  bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93ULL;
  return bits ^ bits >> 32;
}

// From 0 up to 1.
__host__ __device__ inline double uniform(uint64_t seed) {
  return double(mix(seed) >> 11) * 0x1p-53;
}

// Diffusion with random coefficients on a square or cube, with `unknowns` coupled unknowns at each
// point. It is symmetric and positive definite.
struct Grid {
  int32_t side;
  int32_t points;  // of the stencil: 5, 7 or 27
  int32_t unknowns = 1;

  __host__ __device__ int32_t rows() const {
    return side * side * (points == 5 ? 1 : side) * unknowns;
  }
  __host__ __device__ int32_t width() const { return points * unknowns; }
  int64_t listed() const { return int64_t(rows()) * width(); }

  // A neighbour's unknown, or -1 outside the grid.
  __device__ int32_t neighbour(int32_t row, int32_t slot) const {
    const int32_t arm = slot / unknowns;
    int32_t point = row / unknowns;
    for (int32_t axis = 0, digit = 1; axis < 3; axis++, digit *= 3) {
      const int32_t stride = axis == 0 ? 1 : axis == 1 ? side : side * side;
      const int32_t step =
          points == 27 ? arm / digit % 3 - 1 : (arm == 2 * axis + 1) - (arm == 2 * axis + 2);
      if (uint32_t(point / stride % side + step) >= uint32_t(side)) return -1;
      point += step * stride;
    }
    return point * unknowns + slot % unknowns;
  }

  // Neighbours outside the grid add a zero to the diagonal.
  __device__ Entry operator()(int64_t k) const {
    const auto coupling = [](int32_t i, int32_t j) { return 1 + uniform(mix(i) + mix(j)); };
    const int32_t row = int32_t(k / width()), column = neighbour(row, int32_t(k % width()));
    if (column < 0) return {row, row, 0};
    if (column != row) return {row, column, -coupling(row, column)};
    double sum = -coupling(row, row);
    for (int32_t slot = 0; slot < width(); slot++) sum += coupling(row, neighbour(row, slot));
    return {row, row, sum};
  }
};

// R-MAT with Graph 500's parameters: 16 edges a vertex, quarters of 0.57, 0.19, 0.19 and 0.05, and
// scrambled vertex numbers.
struct Rmat {
  int32_t scale;

  __host__ __device__ int32_t rows() const { return 1 << scale; }
  int64_t listed() const { return int64_t{16} << scale; }

  __device__ int32_t scramble(uint32_t vertex) const {
    for (int turn = 0; turn < 3; turn++) {
      vertex = (vertex * 0x9E3779B1U + 12345) % rows();
      vertex ^= vertex >> scale / 2;
    }
    return int32_t(vertex);
  }

  __device__ Entry operator()(int64_t k) const {
    uint32_t row = 0, column = 0;
    for (int level = 0; level < scale; level++) {
      const double draw = uniform(32 * k + level);
      row = 2 * row + (draw >= 0.76);
      column = 2 * column + (draw >= (draw >= 0.76 ? 0.95 : 0.57));
    }
    return {scramble(row), scramble(column), uniform(~k) - 0.5};
  }
};

// One row in `period`, at random, has `length` entries within `band` columns of the diagonal; the
// rest are empty. On top of that, `huge` rows have an entry in every `gap` columns.
struct Band {
  int32_t size, length, band;
  int32_t period = 1;
  int32_t huge = 0, gap = 1;

  int32_t rows() const { return size; }
  __host__ __device__ int64_t banded() const { return int64_t(size / period) * length; }
  int64_t listed() const { return banded() + int64_t(huge) * (size / gap); }

  __device__ Entry operator()(int64_t k) const {
    const double value = uniform(~k) - 0.5;
    if (k >= banded()) {
      const int64_t which = (k - banded()) / (size / gap), place = (k - banded()) % (size / gap);
      return {int32_t(mix(which) % size), int32_t(place * gap + mix(k) % gap), value};
    }
    const int64_t row = k / length * period + int64_t(mix(k / length) % period);
    const int64_t share = band / length, offset = k % length * share + int64_t(mix(k) % share);
    return {int32_t(row), int32_t((row + size - band / 2 + offset) % size), value};
  }
};

template <class Generator>
__global__ void list_entries(Generator generator, int64_t count, int32_t *rows, int32_t *columns,
                             double *values) {
  const int64_t k = cw::sparse::thread_index();
  if (k >= count) return;
  const Entry entry = generator(k);
  rows[k] = entry.row;
  columns[k] = entry.column;
  values[k] = entry.value;
}

template <class Generator>
Matrix generate(Generator generator) {
  const int64_t count = generator.listed();
  const Buffer<int32_t> rows(count), columns(count);
  const Buffer<double> values(count);
  must(cw::launch(gpu(), list_entries<Generator>, cw::sparse::each(count), generator, count,
                  rows.data, columns.data, values.data));
  const cw_coo list = {generator.rows(), generator.rows(), int32_t(count), rows.data,
                       columns.data,     values.data,      CW_DOUBLE};
  cw_sparse *matrix = nullptr;
  must(cw_sparse_create_coo(gpu(), &list, &matrix));
  return Matrix(matrix);
}

struct Case {
  const char *name;
  bool definite;  // so CG is timed on it too
  std::function<Matrix()> make;

  template <class Generator>
  Case(const char *title, Generator generator)
      : name(title),
        definite(std::is_same_v<Generator, Grid>),
        make([generator] { return generate(generator); }) {}
};

// The matrices on which the targets are stated. "arrow" and "even" have the same shape and number
// of entries, but one row of "arrow" holds half of them.
inline std::vector<Case> listed_cases() {
  return {{"stencil5-150", Grid{150, 5}},
          {"stencil7-46", Grid{46, 7}},
          {"fem3-20", Grid{20, 27, 3}},
          {"stencil27-64", Grid{64, 27}},
          {"stencil5-2000", Grid{2000, 5}},
          {"stencil27-128", Grid{128, 27}},
          {"fem3-64", Grid{64, 27, 3}},
          {"stencil7-240", Grid{240, 7}},
          {"rmat-16", Rmat{16}},
          {"rmat-20", Rmat{20}},
          {"rmat-22", Rmat{22}},
          {"eight-huge-rows", Band{4000000, 4, 2000, 1, 8, 2}},
          {"arrow", Band{10000000, 1, 1, 1, 1}},
          {"even", Band{10000000, 2, 2}},
          {"empty-rows-1m", Band{1000000, 16, 2000, 20}},
          {"empty-rows-20m", Band{20000000, 16, 2000, 20}}};
}

// Matrices of other kinds and sizes, as a check that the targets were not met by luck of the list.
inline std::vector<Case> other_cases() {
  return {{"stencil5-32", Grid{32, 5}},
          {"fem3-32", Grid{32, 27, 3}},
          {"fem6-40", Grid{40, 27, 6}},
          {"stencil7x5-80", Grid{80, 7, 5}},
          {"rmat-18", Rmat{18}},
          {"uniform-4", Band{8000000, 4, 8000000}},
          {"uniform-40", Band{500000, 40, 500000}},
          {"band-130", Band{200000, 130, 50000}},
          {"band-1000", Band{30000, 1000, 4000}},
          {"dense-4000", Band{4000, 4000, 4000}},
          {"many-huge-rows", Band{1000000, 3, 300, 1, 400, 20}}};
}

}  // namespace bench

#endif
