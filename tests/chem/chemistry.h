// Reading mechanisms, and evaluating their kinetics on the back end under test.
#ifndef CELLWISE_TESTS_CHEMISTRY_H
#define CELLWISE_TESTS_CHEMISTRY_H

#include <cmath>
#include <map>
#include <random>

#include "support/files.h"

namespace chem {

using Names = std::vector<std::string>;
using Values = std::vector<double>;
using Named = std::map<std::string, double>;
using Mechanism = test::Owned<cw_mechanism, cw_mechanism_destroy>;
using Kinetics = test::Owned<cw_kinetics, cw_kinetics_destroy>;
using Evaluate = decltype(&cw_kinetics_rhs);

constexpr double kBoltzmann = 1.380649e-23;
constexpr double kAvogadro = 6.02214076e23;

inline cw_status try_read(const Names &paths, Mechanism &mechanism, bool diurnal = false) {
  std::vector<const char *> strings;
  strings.reserve(paths.size());
  for (const std::string &path : paths) strings.push_back(path.c_str());
  const cw_mechanism_options options = {diurnal};
  return cw_mechanism_read(int32_t(paths.size()), strings.data(), &options, mechanism.out());
}

// A mechanism that must load, with one cell's kinetics.
class Model {
 public:
  explicit Model(const Names &paths, bool diurnal = false) {
    if (try_read(paths, mechanism, diurnal) != CW_OK) throw std::runtime_error(cw_last_error());
    cw_mechanism_describe(mechanism, &info);
    EXPECT_OK(cw_kinetics_create(test::context(), mechanism, kinetics.out()));
  }

  Names species() const { return {info.species_names, info.species_names + info.species}; }
  Values initial() const { return {info.initial, info.initial + info.species}; }

  Names required() const {
    Names names;
    for (int i = 0; i < info.conditions; i++)
      if (info.condition[i].required) names.emplace_back(info.condition[i].name);
    return names;
  }

  // One cell's conditions. A required one that is not `given` takes the value `others`.
  Values conditions(const Named &given, double others = NAN) const {
    Values values(info.conditions);
    for (int i = 0; i < info.conditions; i++)
      values[i] = info.condition[i].required ? others : info.condition[i].value;
    for (const auto &[name, value] : given)
      values.at(cw_mechanism_find_condition(mechanism, name.c_str())) = value;
    return values;
  }

  const Model &set(const Named &given = {}, double others = NAN) const {
    EXPECT_OK(cw_kinetics_set_conditions(kinetics, 1, conditions(given, others).data(), {}));
    return *this;
  }

  int width(Evaluate what) const {
    if (what == cw_kinetics_rhs) return info.species;
    return what == cw_kinetics_jacobian ? info.entries : info.reactions;
  }

  // For as many cells as `y` holds, packed.
  Values evaluate(Evaluate what, const Values &y, double time) const {
    const test::Array<double> input(y);
    const test::Array<double> output(Values(y.size() / info.species * width(what), NAN));
    const cw_state state = {.time = time, .y = input};
    EXPECT_OK(what(kinetics, &state, output, {}));
    return output.read();
  }

  Values rhs(const Values &y, double time = 0) const { return evaluate(cw_kinetics_rhs, y, time); }
  Values constants(double time = 0) const {
    return evaluate(cw_kinetics_rate_constants, initial(), time);
  }

  Values dense_jacobian(const Values &y, double time = 0) const {
    const Values entries = evaluate(cw_kinetics_jacobian, y, time);
    Values dense(y.size() * y.size());
    for (size_t row = 0; row < y.size(); row++)
      for (int k = info.row_starts[row]; k < info.row_starts[row + 1]; k++)
        dense[row * y.size() + info.columns[k]] = entries[k];
    return dense;
  }

  Mechanism mechanism;
  cw_mechanism_info info = {};
  Kinetics kinetics;
};

inline Model from_text(const std::string &name, const std::string &text, bool diurnal = false) {
  return Model({test::write_file(name, text)}, diurnal);
}

inline std::string sample(const std::string &name) {
  return test::data("mechanisms/" + name);
}

inline std::string shipped(const std::string &name) {
  const char *folder = std::getenv("CELLWISE_MODELS");
  return std::string(folder ? folder : CELLWISE_MODELS) + "/" + name + ".def";
}

inline void expect_refused(const std::string &name, const std::string &text,
                           const std::string &words, cw_status status = CW_ERROR_FILE) {
  SCOPED_TRACE(text.substr(0, 400));
  Mechanism mechanism;
  EXPECT_ERROR(try_read({test::write_file(name, text)}, mechanism), status, words);
  EXPECT_EQ(mechanism, nullptr);
}

inline void expect_close(const Values &found, const Values &right, double relative = 1e-13) {
  ASSERT_EQ(found.size(), right.size());
  for (size_t i = 0; i < right.size(); i++)
    ASSERT_NEAR(found[i], right[i], relative * std::abs(right[i])) << "at " << i;
}

inline Values uniform(size_t count, double low, double high) {
  std::mt19937 random(count);
  std::uniform_real_distribution<double> draw(low, high);
  Values values(count);
  for (double &value : values) value = draw(random);
  return values;
}

inline std::string repeat(const std::string &text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

// KPP's SUN.
inline double daylight(double time) {
  const double hour = std::fmod(time / 3600, 24);
  const double x = (2 * hour - 24) / 15;
  return std::abs(x) >= 1 ? 0 : (1 + std::cos(M_PI * x * x)) / 2;
}

}  // namespace chem

#endif
