// Batches to test with, and one call that solves them on the back end under test.
#ifndef CELLWISE_TESTS_BATCH_BATCHES_H
#define CELLWISE_TESTS_BATCH_BATCHES_H

#include <cmath>
#include <cstring>

#include "reference/reference.h"
#include "reference/synthetic.h"
#include "support/support.h"

namespace test {

using Values = std::vector<double>;
using Plan = Owned<cw_plan, cw_plan_destroy>;
using Solver = Owned<cw_solver, cw_solver_destroy>;
using Context = Owned<cw_context, cw_context_destroy>;

constexpr cw_method kMethods[] = {CW_METHOD_LU, CW_METHOD_BICGSTAB, CW_METHOD_CG};

inline Values slice(const Values &values, int64_t cell, int64_t length) {
  return {values.begin() + cell * length, values.begin() + (cell + 1) * length};
}

inline bool same_bits(const Values &one, const Values &other) {
  return one.size() == other.size() && !std::memcmp(one.data(), other.data(), 8 * one.size());
}

struct Batch {
  int32_t n = 0;
  std::vector<int32_t> rows, columns;
  Values values, b, weights;

  int32_t entries() const { return int32_t(rows.size()); }
  int64_t cells() const { return int64_t(b.size()) / n; }

  Plan plan() const {
    Plan made;
    EXPECT_OK(cw_plan_create_coo(n, entries(), rows.data(), columns.data(), 0, made.out()));
    return made;
  }

  Batch pick(const std::vector<int64_t> &chosen) const {
    Batch picked = {n, rows, columns};
    const auto append = [](Values &to, const Values &from, int64_t cell, int64_t length) {
      to.insert(to.end(), from.data() + cell * length, from.data() + (cell + 1) * length);
    };
    for (const int64_t cell : chosen) {
      append(picked.values, values, cell, entries());
      append(picked.b, b, cell, n);
      if (!weights.empty()) append(picked.weights, weights, cell, n);
    }
    return picked;
  }

  Batch repeated(int64_t count) const {
    std::vector<int64_t> chosen(count);
    for (int64_t cell = 0; cell < count; cell++) chosen[cell] = cell % cells();
    return pick(chosen);
  }

  double &at(int64_t cell, int32_t row, int32_t column) {
    int32_t e = 0;
    while (rows.at(e) != row || columns.at(e) != column) e++;
    return values[cell * entries() + e];
  }

  // KLU's answer, scaled and refined.
  Values reference() const {
    const cw_plan_info pattern = {n, entries(), rows.data(), columns.data()};
    Values x(b.size());
    EXPECT_OK(cw_reference_solve(&pattern, cells(), values.data(), b.data(), 0, x.data()));
    return x;
  }

  double worst_error(const Values &x, const Values &right) const {
    double worst = 0;
    for (int64_t at = 0; at < cells() * n; at += n)
      worst = std::max(worst, cw_weighted_difference(n, &x[at], &right[at],
                                                     weights.empty() ? nullptr : &weights[at]));
    return worst;
  }
};

inline Batch copy_of(const cw_batch_folder &from) {
  const auto cells = [&](const double *data, int64_t length) {
    return Values(data, data + from.cells * length);
  };
  return {from.species,
          {from.rows, from.rows + from.entries},
          {from.columns, from.columns + from.entries},
          cells(from.values, from.entries),
          cells(from.rhs, from.species),
          cells(from.weights, from.species)};
}

// One cell with every entry stored, given by rows.
inline Batch dense(const Values &a, const Values &b) {
  Batch batch = {int32_t(b.size()), {}, {}, a, b};
  for (int32_t e = 0; e < batch.n * batch.n; e++) {
    batch.rows.push_back(e / batch.n);
    batch.columns.push_back(e % batch.n);
  }
  return batch;
}

inline Batch chemistry(int32_t species, int64_t cells, int32_t reactions = 3) {
  cw_arena arena = {};
  cw_batch_folder made = {};
  EXPECT_OK(cw_synthesise_batch({species, reactions, cells, uint64_t(species)}, &arena, &made));
  Batch batch = copy_of(made);
  cw_arena_free(&arena);
  return batch;
}

// Symmetric and positive definite: a chain whose species are all linked to the first one too.
inline Batch definite(int32_t n, int64_t cells) {
  Batch batch = {n};
  for (int32_t i = 0; i < n; i++) {
    for (int32_t j = 0; j < n; j = i == 0 ? j + 1 : std::max(j + 1, i - 1)) {
      if (i > 0 && j > i + 1) break;
      batch.rows.push_back(i);
      batch.columns.push_back(j);
    }
  }
  for (int64_t cell = 0; cell < cells; cell++) {
    for (int32_t e = 0; e < batch.entries(); e++) {
      const int32_t i = batch.rows[e];
      const int32_t j = batch.columns[e];
      const double wobble = std::sin(double(cell + i + j + 1));
      batch.values.push_back(i != j ? wobble : (i == 0 ? n + 2 : 4.5 + i % 7) + wobble);
    }
    for (int32_t i = 0; i < n; i++) batch.b.push_back(std::cos(double(3 * cell + i)));
  }
  return batch;
}

// A batch that the method is meant for.
inline Batch suited_to(cw_method method, int32_t species, int64_t cells) {
  return method == CW_METHOD_CG ? definite(species, cells) : chemistry(species, cells);
}

inline double error_allowed(cw_method method) {
  return method == CW_METHOD_LU ? 1e-11 : 1e-6;
}

inline Solver solver_for(const Batch &batch, const cw_solver_options &options = {},
                         const cw_context *where = context()) {
  Solver solver;
  EXPECT_OK(cw_solver_create(where, batch.plan(), &options, solver.out()));
  return solver;
}

inline void set_up(cw_solver *solver, const cw_matrices &matrices) {
  EXPECT_OK(cw_solver_setup(solver, &matrices));
}

inline void solve(cw_solver *solver, const cw_vectors &vectors) {
  EXPECT_OK(cw_solver_solve(solver, &vectors));
}

inline std::vector<int64_t> failed_cells(cw_solver *solver) {
  int64_t count = 0;
  EXPECT_OK(cw_solver_failures(solver, 0, nullptr, &count));
  std::vector<cw_cell_report> reports(count);
  EXPECT_OK(cw_solver_failures(solver, count, reports.data(), &count));
  std::vector<int64_t> cells(count);
  for (int64_t k = 0; k < count; k++) cells[k] = reports[k].cell;
  return cells;
}

struct Answer {
  Values x;
  std::vector<cw_cell_report> reports;
  std::vector<int64_t> failed;

  int64_t count(cw_cell_status status) const {
    int64_t found = 0;
    for (const cw_cell_report &report : reports) found += report.status == status;
    return found;
  }
};

// `how` may give tolerances, and with `guess` its x is a host array to start from.
inline Answer answer_of(cw_solver *solver, const Batch &batch, cw_vectors how = {},
                        cw_space space = cw_context_space(context())) {
  const Array<double> a(batch.values, space);
  const Array<double> b(batch.b, space);
  const Array<double> weights(batch.weights, space);
  const Array<double> x(
      how.guess ? Values(how.x, how.x + batch.b.size()) : Values(batch.b.size(), NAN), space);
  how.b = b;
  how.x = x;
  if (!batch.weights.empty()) how.weights = weights;
  set_up(solver, {.cells = batch.cells(), .a = a});
  solve(solver, how);
  Answer answer = {.reports = std::vector<cw_cell_report>(batch.cells()),
                   .failed = failed_cells(solver)};
  answer.x = x.read();
  EXPECT_OK(cw_solver_report(solver, 0, batch.cells(), answer.reports.data()));
  return answer;
}

inline Answer answer_of(const Batch &batch, const cw_solver_options &options = {},
                        const cw_vectors &how = {}) {
  return answer_of(solver_for(batch, options), batch, how);
}

inline void expect_right(const Batch &batch, cw_method method) {
  SCOPED_TRACE(std::string(cw_method_name(method)) + ", " + std::to_string(batch.cells()) +
               " cells of " + std::to_string(batch.n));
  const Answer answer = answer_of(batch, {method});
  EXPECT_EQ(answer.count(CW_CELL_SOLVED), batch.cells());
  EXPECT_LT(batch.worst_error(answer.x, batch.reference()), error_allowed(method));
}

}  // namespace test

#endif
