// Robertson's kinetics in cells that each run at a pace of their own, with callbacks for every kind
// of vector and matrix. They compute on the host, and use no code of the library's.
#ifndef CELLWISE_TESTS_PLUGIN_ROBERTSON_H
#define CELLWISE_TESTS_PLUGIN_ROBERTSON_H

#include <array>
#include <functional>

#include "plugin/objects.h"

namespace test {

// Concentrations below this count by their absolute error.
constexpr double kTrace = 1e-6;

struct Robertson {
  static constexpr int kSpecies = 3;
  static constexpr int kEntries = 8;
  static constexpr int32_t kRowStarts[] = {0, 3, 6, 8};
  static constexpr int32_t kRows[] = {0, 0, 0, 1, 1, 1, 2, 2};
  static constexpr int32_t kColumns[] = {0, 1, 2, 0, 1, 2, 1, 2};

  explicit Robertson(int64_t count, cw_layout order = CW_CELL_MAJOR, int64_t first = 0)
      : cells(count), layout(order) {
    for (int64_t cell = first; cell < first + count; cell++)
      paces.push_back(0.1 + double(cell * 7 % 23) / 8);
  }

  int64_t at(int64_t cell, int k, int count = kSpecies) const {
    return layout == CW_CELL_MAJOR ? cell * count + k : k * cells + cell;
  }

  double pace(int64_t cell) const { return haste * paces[cell]; }

  Numbers initial() const {
    Numbers y(cells * kSpecies);
    for (int64_t cell = 0; cell < cells; cell++) y[at(cell, 0)] = 1;
    return y;
  }

  Numbers cell_major(const Numbers &y) const {
    Numbers ordered(y.size());
    for (int64_t cell = 0; cell < cells; cell++)
      for (int k = 0; k < kSpecies; k++) ordered[cell * kSpecies + k] = y[at(cell, k)];
    return ordered;
  }

  Vector batch_state() const { return batch_vector(kSpecies, initial(), layout); }

  Matrix block_matrix() const {
    Plan plan;
    EXPECT_OK(cw_plan_create_csr(kSpecies, kRowStarts, kColumns, 0, plan.out()));
    return SUNMatrix_Cellwise(context(), plan, cells, layout, sunctx());
  }

  Matrix sparse_matrix(int type) const {
    const auto unknowns = sunindextype(cells * kSpecies);
    return SUNSparseMatrix(unknowns, unknowns, sunindextype(cells * kEntries), type, sunctx());
  }

  static int rhs(double, N_Vector state, N_Vector derivative, void *user) {
    const auto &model = *static_cast<const Robertson *>(user);
    Numbers numbers = read(model.local(state));
    const int64_t next = model.at(0, 1);
    for (int64_t cell = 0, step = model.at(1, 0); cell < model.cells; cell++) {
      double *y = numbers.data() + cell * step;
      const double first = model.pace(cell) * (1e4 * y[next] * y[2 * next] - 0.04 * y[0]);
      const double third = model.pace(cell) * 3e7 * y[next] * y[next];
      y[0] = first;
      y[next] = -first - third;
      y[2 * next] = third;
    }
    write(model.local(derivative), numbers);
    return 0;
  }

  // Adds into the matrix, as callbacks written for KLU may.
  static int jacobian(double, N_Vector state, N_Vector, SUNMatrix J, void *user, N_Vector, N_Vector,
                      N_Vector) {
    const auto &model = *static_cast<const Robertson *>(user);
    const Numbers y = read(model.local(state));
    if (SUNMatGetID(J) == SUNMATRIX_SPARSE) {
      model.add_to_sparse(y, J);
    } else {
      double *data = model.values_of(J);
      Numbers values = read(data, model.cells * kEntries);
      for (int64_t cell = 0; cell < model.cells; cell++) {
        const auto block = model.block(y, cell);
        for (int k = 0; k < kEntries; k++) values[model.at(cell, k, kEntries)] += block[k];
      }
      write(data, values);
    }
    if (model.tamper) model.tamper(J);
    return 0;
  }

  std::array<double, kEntries> block(const Numbers &y, int64_t cell) const {
    const double b = y[at(cell, 1)], c = y[at(cell, 2)];
    std::array<double, kEntries> values = {-0.04,    1e4 * c, 1e4 * b, 0.04, -1e4 * c - 6e7 * b,
                                           -1e4 * b, 6e7 * b, 0};
    for (double &value : values) value *= pace(cell);
    return values;
  }

  void add_to_sparse(const Numbers &y, SUNMatrix J) const {
    const bool by_column = SM_SPARSETYPE_S(J) == CSC_MAT;
    const int32_t *lines = by_column ? kColumns : kRows, *others = by_column ? kRows : kColumns;
    sunindextype stored = 0;
    for (int64_t line = 0; line < cells * kSpecies; line++) {
      const int64_t cell = layout == CW_CELL_MAJOR ? line / kSpecies : line % cells;
      const auto values = block(y, cell);
      SM_INDEXPTRS_S(J)[line] = stored;
      for (int k = 0; k < kEntries; k++) {
        if (at(cell, lines[k]) != line || (drops_zeros && values[k] == 0)) continue;
        SM_INDEXVALS_S(J)[stored] = sunindextype(at(cell, others[k]));
        SM_DATA_S(J)[stored++] += values[k];
      }
    }
    SM_INDEXPTRS_S(J)[cells * kSpecies] = stored;
  }

  int64_t cells;
  cw_layout layout;
  Numbers paces;
  double haste = 1;                       // a factor on all of them
  bool drops_zeros = false;               // so that blocks differ, and change over time
  std::function<void(SUNMatrix)> tamper;  // runs after each Jacobian
  N_Vector (*local)(N_Vector) = [](N_Vector v) { return v; };
  double *(*values_of)(SUNMatrix) = SUNMatrix_Cellwise_Data;
};

}  // namespace test

#endif
