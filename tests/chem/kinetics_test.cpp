// The right-hand side and Jacobian: against plain mass action, finite differences and conservation,
// and in every layout.
#include <algorithm>
#include <numeric>

#include "chemistry.h"
#include "support/allocations.h"

namespace chem {
namespace {

// A seeded mechanism, and mass action on it written the plain way. Species 0 is in a third of the
// reactions, as OH is.
class RandomMechanism {
 public:
  RandomMechanism(int species, int reactions) : species_(species) {
    std::mt19937 random(species + reactions);
    const auto below = [&](int end) { return int(random() % end); };
    for (int r = 0; r < reactions; r++) {
      Reaction reaction = {1 + below(64) / 8., below(kKinds), {r % species}, {}};
      if (r % 3 == 0) reaction.reactants.push_back(0);
      for (int more = below(16) ? below(2) : 6; more > 0; more--)
        reaction.reactants.push_back(below(species));
      for (int count = below(5); count > 0; count--)
        reaction.products.emplace_back(below(species), (1 + below(8)) / 4.);
      reactions_.push_back(reaction);
    }
  }

  std::string text() const {
    static const char *const kinds[kKinds] = {"1", "TEMP", "SUN", "SUN/TEMP", "(C(ind_S0) + TEMP)"};
    std::ostringstream out;
    out << "#DEFVAR\n";
    for (int i = 0; i < species_; i++) out << "S" << i << " = IGNORE;\n";
    out << "#EQUATIONS\n";
    for (const Reaction &reaction : reactions_) {
      for (const int reactant : reaction.reactants) out << " + S" << reactant;
      out << " = ";
      for (const auto &[product, yield] : reaction.products)
        out << " + " << yield << " S" << product;
      out << " : " << reaction.scale << " * " << kinds[reaction.kind] << ";\n";
    }
    return out.str();
  }

  // The right-hand side, or with `column` its derivative by that species.
  std::map<int, double> rates(const double *y, double temperature, double time, int column) const {
    const double kinds[kKinds] = {1, temperature, daylight(time), daylight(time) / temperature,
                                  y[0] + temperature};
    std::map<int, double> f;
    for (const Reaction &reaction : reactions_) {
      const auto order = std::count(reaction.reactants.begin(), reaction.reactants.end(), column);
      if (column >= 0 && order == 0) continue;
      double rate = reaction.scale * kinds[reaction.kind];
      for (const int reactant : reaction.reactants) rate *= y[reactant];
      if (column >= 0) rate *= double(order) / y[column];
      for (const int reactant : reaction.reactants) f[reactant] -= rate;
      for (const auto &[product, yield] : reaction.products) f[product] += yield * rate;
    }
    return f;
  }

 private:
  static constexpr int kKinds = 5;
  struct Reaction {
    double scale;
    int kind;
    std::vector<int> reactants;
    std::vector<std::pair<int, double>> products;
  };
  int species_;
  std::vector<Reaction> reactions_;
};

// Cells that differ in temperature, local time and concentrations.
struct Cells {
  Cells(const Model &model, int64_t count)
      : conditions(uniform(count * model.info.conditions, 1, 2)),
        y(uniform(count * model.info.species, 0.5, 1.5)) {
    for (int64_t c = 0; c < count; c++)
      conditions[c * model.info.conditions + CW_TIME_OFFSET] = 1000. * double(c % 97);
  }
  Values conditions, y;
};

constexpr double kMorning = 30000;

void expect_mass_action(int species, int reactions, int64_t count) {
  SCOPED_TRACE(std::to_string(species) + " species");
  const RandomMechanism plain(species, reactions);
  const Model model = from_text("m.def", plain.text());
  const Cells cells(model, count);
  ASSERT_OK(cw_kinetics_set_conditions(model.kinetics, count, cells.conditions.data(), {}));
  const Values f = model.rhs(cells.y, kMorning);
  const Values jacobian = model.evaluate(cw_kinetics_jacobian, cells.y, kMorning);
  const cw_mechanism_info &info = model.info;
  const double tolerance = 1e-13 * reactions;
  for (const int64_t c : {int64_t(0), count / 2, count - 1})
    for (int column = -1; column < species; column += 1 + column / 4) {
      const double *conditions = &cells.conditions[c * info.conditions];
      auto right = plain.rates(&cells.y[c * species], conditions[CW_TEMPERATURE],
                               kMorning + conditions[CW_TIME_OFFSET], column);
      for (int row = 0; row < species; row++) {
        const int32_t *end = info.columns + info.row_starts[row + 1];
        const int32_t *at = std::find(info.columns + info.row_starts[row], end, column);
        const double entry = at == end ? 0 : jacobian[c * info.entries + (at - info.columns)];
        ASSERT_NEAR(column < 0 ? f[c * species + row] : entry, right[row], tolerance)
            << "cell " << c << ", row " << row << ", column " << column;
      }
    }
}

TEST(Kinetics, MatchPlainMassAction) {
  expect_mass_action(1, 3, 1);
  expect_mass_action(3, 10, 33);
  expect_mass_action(33, 120, 131);
  expect_mass_action(150, 400, 31);
  expect_mass_action(400, 1000, 9);
  expect_mass_action(1025, 2500, 5);
}

TEST(Kinetics, HandleAMechanismTooLargeForSharedMemory) {
  expect_mass_action(6000, 12000, 11);
}

TEST(Kinetics, ReachTheLastOfManyCells) {
  expect_mass_action(2, 5, 300007);
}

// Lays packed values out with `strides`, among guard values.
Values spread(const Values &packed, int64_t count, cw_strides strides) {
  const int64_t width = int64_t(packed.size()) / count;
  Values all(count * strides.cell + width * strides.entry + 8, -7);
  for (int64_t c = 0; c < count; c++)
    for (int64_t k = 0; k < width; k++)
      all[c * strides.cell + k * strides.entry] = packed[c * width + k];
  return all;
}

Values last_cells(const Values &packed, int64_t count, int64_t width) {
  return {packed.end() - count * width, packed.end()};
}

TEST(Kinetics, BitsDoNotDependOnPlaceOrLayout) {
  constexpr int64_t kAll = 203;
  const Model model = from_text("m.def", RandomMechanism(33, 120).text());
  const Cells cells(model, kAll);
  for (const Evaluate what : {cw_kinetics_rhs, cw_kinetics_jacobian, cw_kinetics_rate_constants}) {
    ASSERT_OK(cw_kinetics_set_conditions(model.kinetics, kAll, cells.conditions.data(), {}));
    const Values all = model.evaluate(what, cells.y, kMorning);
    for (const int64_t count : {1, 3, 8, 31, 70}) {
      const Values right = last_cells(all, count, model.width(what));
      for (const cw_strides strides :
           {cw_strides{1, count}, {1, count + 1}, {1001, 1}, {2001, 2}}) {
        const test::Array<double> conditions(
            spread(last_cells(cells.conditions, count, model.info.conditions), count, strides));
        ASSERT_OK(cw_kinetics_set_conditions(model.kinetics, count, conditions, strides));
        const test::Array<double> y(spread(last_cells(cells.y, count, 33), count, strides));
        const test::Array<double> output(spread(Values(right.size(), NAN), count, strides));
        const cw_state state = {.time = kMorning, .y = y, .strides = strides};
        ASSERT_OK(what(model.kinetics, &state, output, strides));
        ASSERT_TRUE(output.read() == spread(right, count, strides))
            << count << " cells, strides " << strides.cell << " and " << strides.entry;
      }
    }
  }
}

TEST(Kinetics, EachCellGoesAtItsOwnPace) {
  constexpr int kCells = 11;
  const Values pace = uniform(kCells, 0.8, 1.5);
  const test::Array<double> paces(pace);
  const test::Array<double> y(Values(4L * kCells, 3));
  const test::Array<double> f(Values(4L * kCells));
  for (const int power : {1, 3}) {
    const Model model = from_text("m.def", "#DEFVAR A; B; C; D; #EQUATIONS A = B + C + D : SUN**" +
                                               std::to_string(power) + ";");
    ASSERT_OK(cw_kinetics_set_conditions(model.kinetics, kCells,
                                         model.conditions({{"time_offset", 500}}).data(), {0, 1}));
    for (const cw_strides strides : {cw_strides{4, 1}, {1, kCells}}) {
      expect_close({model.rhs(y.read(), kMorning)[1]},
                   {3 * std::pow(daylight(kMorning + 500), power)});
      const cw_state state = {.time = kMorning, .paces = paces, .y = y};
      ASSERT_OK(cw_kinetics_rhs(model.kinetics, &state, f, strides));
      const Values found = f.read();
      for (int c = 0; c < kCells; c++)
        expect_close({found[c * strides.cell + strides.entry]},
                     {3 * pace[c] * std::pow(daylight(pace[c] * kMorning + 500), power)});
    }
  }
}

TEST(Kinetics, ANanStaysInItsCell) {
  const Model model = from_text("m.def", "#DEFVAR A; #EQUATIONS A = PROD : 2;");
  ASSERT_OK(cw_kinetics_set_conditions(model.kinetics, 3, model.conditions({}).data(), {0, 1}));
  EXPECT_THAT(model.rhs({1, NAN, 3}), testing::ElementsAre(-2, testing::IsNan(), -6));
}

TEST(Kinetics, SunAndASumOfSpeciesAreFreshInEveryCellAndCall) {
  for (const int n : {2, 50, 200}) {
    std::string text = "#DEFVAR\n";
    std::string sum = "0";
    for (int i = 0; i < n; i++) {
      text += "S" + std::to_string(i) + " = IGNORE;";
      sum += " + C(ind_S" + std::to_string(i) + ")";
    }
    text += "#EQUATIONS S0 = PROD : SUN; S1 = PROD : " + sum + ";";
    for (int i = 2; i < n; i++) text += "S" + std::to_string(i) + " = PROD : 1;";
    const Model model = from_text("m.def", text);
    const Cells cells(model, 37);
    ASSERT_OK(cw_kinetics_set_conditions(model.kinetics, 37, cells.conditions.data(), {}));
    for (const double time : {kMorning, kMorning + 100}) {
      const Values f = model.rhs(cells.y, time);
      const Values k = model.evaluate(cw_kinetics_rate_constants, cells.y, time);
      for (size_t c = 0; c < 37; c++) {
        const double *y = &cells.y[c * n];
        const Values right = {daylight(time + 1000. * double(c)), std::accumulate(y, y + n, 0.)};
        expect_close({k[c * n], k[c * n + 1]}, right, 1e-12);
        expect_close({-f[c * n] / y[0], -f[c * n + 1] / y[1]}, right, 1e-12);
      }
    }
  }
}

// Central differences are exact up to second order, so the step can be large.
void expect_finite_differences(const std::string &path, double scale, int every) {
  SCOPED_TRACE(path);
  const Model model({path});
  model.set({{"temperature", 280}, {"pressure", 9e4}}, 1e-4);
  const size_t n = model.info.species;
  const Values y = uniform(n, scale, 2 * scale);
  const Values jacobian = model.dense_jacobian(y, kMorning);
  Values size(n);
  for (size_t k = 0; k < n * n; k++) size[k / n] += std::abs(jacobian[k]);
  const Values f = model.rhs(y, kMorning);
  for (size_t column = 0; column < n; column += every) {
    Values above = y;
    Values below = y;
    above[column] += scale / 4;
    below[column] -= scale / 4;
    above = model.rhs(above, kMorning);
    below = model.rhs(below, kMorning);
    for (size_t row = 0; row < n; row++)
      ASSERT_NEAR(jacobian[row * n + column], (above[row] - below[row]) / (scale / 2),
                  1e-13 * (size[row] + std::abs(f[row]) / scale))
          << model.info.species_names[row] << " by " << model.info.species_names[column];
  }
}

TEST(Kinetics, JacobiansMatchFiniteDifferences) {
  for (const char *name : {"robertson", "chapman", "pollu", "troposphere"})
    expect_finite_differences(shipped(name), 1e9, 1);
}

TEST(Kinetics, SampleJacobiansMatchFiniteDifferences) {
  SKIP_WITHOUT_DATA();
  expect_finite_differences(sample("small_strato/small_strato.def"), 1e9, 1);
  expect_finite_differences(sample("saprc99/saprc99.def"), 1e9, 1);
  expect_finite_differences(sample("cb05/cb05cl_ae5.kpp"), 1e9, 1);
  expect_finite_differences(sample("geoschem/fullchem.kpp"), 1, 7);
}

// The atoms' total has no rate of change, and no derivative by any species.
void expect_conserved(const std::string &name, const Named &atoms) {
  SCOPED_TRACE(name + ", " + atoms.begin()->first);
  const Model model({shipped(name)});
  const size_t n = model.info.species;
  const Values y = uniform(n, 1e8, 1e9);
  const Values f = model.set().rhs(y, kMorning);
  const Values jacobian = model.dense_jacobian(y, kMorning);
  for (size_t column = 0; column <= n; column++) {
    double sum = 0;
    double size = 0;
    for (const auto &[species, count] : atoms) {
      const size_t row = cw_mechanism_find_species(model.mechanism, species.c_str());
      const double term = count * (column < n ? jacobian.at(row * n + column) : f.at(row));
      sum += term;
      size += std::abs(term);
    }
    EXPECT_LE(std::abs(sum), 1e-12 * size);
    EXPECT_TRUE(column < n || size > 0);
  }
}

TEST(Kinetics, ConserveAtoms) {
  expect_conserved("robertson", {{"A", 1}, {"B", 1}, {"C", 1}});
  expect_conserved("chapman", {{"O", 1}, {"O1D", 1}, {"O2", 2}, {"O3", 3}, {"NO", 1}, {"NO2", 2}});
  expect_conserved("pollu",
                   {{"NO", 1}, {"NO2", 1}, {"NO3", 1}, {"N2O5", 2}, {"HNO3", 1}, {"PAN", 1}});
  expect_conserved(
      "troposphere",
      {{"NO", 1}, {"NO2", 1}, {"NO3", 1}, {"N2O5", 2}, {"HNO3", 1}, {"HNO4", 1}, {"PAN", 1}});
  expect_conserved("troposphere", {{"SO2", 1}, {"H2SO4", 1}});
  Named carbon;
  const Names by_carbons = {"CO CO2 CH4 CH3O2 CH3OOH CH3OH HCHO",
                            "C2H6 C2H5O2 C2H5OOH CH3CHO CH3CO3 PAN CH3CO3H CH3COOH",
                            "C3H8 C3H7O2 C3H7OOH ACET ACETO2 ACETOOH"};
  for (int i = 0; i < 3; i++) {
    std::istringstream names(by_carbons[i]);
    for (std::string name; names >> name;) carbon[name] = i + 1;
  }
  expect_conserved("troposphere", carbon);
}

TEST(Kinetics, RefuseBadCalls) {
  const Model model({shipped("robertson")});
  const test::Array<double> y(Values(6, 1));
  const test::Array<double> f(Values(6, 0));
  const cw_state state = {.y = y};
  EXPECT_ERROR(cw_kinetics_rhs(model.kinetics, &state, f, {}), CW_ERROR_ARGUMENT, "set_conditions");
  EXPECT_ERROR(cw_kinetics_set_conditions(model.kinetics, -1, y, {}), CW_ERROR_ARGUMENT, "-1");
  EXPECT_ERROR(cw_kinetics_set_conditions(model.kinetics, 1LL << 40, y, {}), CW_ERROR_LIMIT,
               "cells");
  ASSERT_OK(cw_kinetics_set_conditions(model.kinetics, 0, nullptr, {}));
  EXPECT_OK(cw_kinetics_rhs(model.kinetics, &state, f, {}));
  ASSERT_OK(cw_kinetics_set_conditions(model.kinetics, 2, y, {}));
  EXPECT_ERROR(cw_kinetics_rhs(model.kinetics, &state, y, {}), CW_ERROR_ARGUMENT, "overlap");
  EXPECT_ERROR(cw_kinetics_rhs(model.kinetics, &state, f, {1, 1}), CW_ERROR_ARGUMENT, "overlap");
  EXPECT_ERROR(cw_kinetics_rhs(model.kinetics, nullptr, f, {}), CW_ERROR_ARGUMENT, "NULL");
  if (test::backend() != CW_BACKEND_CUDA) return;
  Values host(6);
  EXPECT_ERROR(cw_kinetics_rhs(model.kinetics, &state, host.data(), {}), CW_ERROR_ARGUMENT, "host");
}

TEST(Kinetics, AllocateOnlyForALargerBatch) {
  const Model model({shipped("troposphere")});
  const Values conditions = model.conditions({});
  const test::Array<double> y(model.initial());
  const test::Array<double> output(Values(100L * model.info.entries));
  const cw_state state = {.y = y, .strides = {0, 1}};
  const auto run = [&](cw_kinetics *kinetics, int64_t cells) {
    const cw_status status = cw_kinetics_set_conditions(kinetics, cells, conditions.data(), {0, 1});
    return status == CW_OK ? cw_kinetics_jacobian(kinetics, &state, output, {}) : status;
  };
  ASSERT_OK(run(model.kinetics, 100));
  const int64_t before = test::allocations();
  for (const int64_t cells : {37, 1, 100}) ASSERT_OK(run(model.kinetics, cells));
  EXPECT_EQ(test::allocations(), before);
  test::fail_each_allocation([&] {
    Kinetics kinetics;
    const cw_status status = cw_kinetics_create(test::context(), model.mechanism, kinetics.out());
    return status == CW_OK ? run(kinetics, 100) : status;
  });
}

}  // namespace
}  // namespace chem
