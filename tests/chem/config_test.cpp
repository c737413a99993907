// CAMP and MUSICA configurations: their rate laws, units, layouts and errors.
#include "chemistry.h"
#include "support/allocations.h"

namespace chem {
namespace {

using testing::ElementsAre;

constexpr double kT = 271.5;
constexpr double kP = 81234;
constexpr double kMoles = kP / (kBoltzmann * kAvogadro * kT);  // of air, per m3
constexpr double kMolecules = kP / (kBoltzmann * kT) * 1e-6;   // per cm3

Named weather() {
  return {{"temperature", kT}, {"pressure", kP}};
}

// MUSICA's version 1, with its reactions from line 9 on.
std::string version_1(const std::string &reactions) {
  return R"(version: 1.0.0
species:
- {name: A, "molecular weight [kg mol-1]": 0.025}
- {name: B}
- {name: C}
phases:
- {name: gas, species: [{name: A, "diffusion coefficient [m2 s-1]": 2.0e-5}, B, {name: C}]}
reactions:
)" + reactions;
}

std::string a_plus_b(const std::string &law) {
  return version_1("- {" + law +
                   ", gas phase: gas, products: [{species name: C}],\n"
                   "   reactants: [{species name: A}, {species name: B}]}");
}

double constant_of(const std::string &law) {
  return from_text("m.yaml", a_plus_b(law)).set(weather(), 3).constants()[0];
}

// CAMP's layout, with one reaction A + B -> C on line 4.
std::string camp(const std::string &law) {
  return R"({"camp-data": [{"type": "CHEM_SPEC", "name": "A"}, {"type": "CHEM_SPEC", "name": "B"},
	{"type": "CHEM_SPEC", "name": "C"},
	{"type": "MECHANISM", "name": "m", "reactions": [
	{"reactants": {"A": {}, "B": {"qty": 1}}, "products": {"C": {"yield": 0.5}}, )" +
         law + "}]}]}";
}

double arrhenius(double a, double b, double c, double d = 300) {
  return a * std::exp(c / kT) * std::pow(kT / d, b);
}

TEST(Musica, Arrhenius) {
  expect_close({constant_of("type: ARRHENIUS"),
                constant_of("type: ARRHENIUS, A: 32.1, B: -2.3, C: 102.3, D: 63.4, E: 1.3e-5"),
                constant_of("type: ARRHENIUS, A: 2, Ea: 2.0e-21")},
               {1, arrhenius(32.1, -2.3, 102.3, 63.4) * (1 + 1.3e-5 * kP),
                2 * std::exp(-2e-21 / (kBoltzmann * kT))});
}

TEST(Musica, TroeAndTernaryChemicalActivation) {
  const std::string parameters =
      "k0_A: 1.2, k0_B: -1.6, k0_C: 30, kinf_A: 136, kinf_B: 0.5, kinf_C: -24, Fc: 0.9, N: 0.8";
  const double k0 = arrhenius(1.2, -1.6, 30);
  const double ratio = k0 * kMoles / arrhenius(136, 0.5, -24);
  const double k = k0 / (1 + ratio) * std::pow(0.9, 1 / (1 + std::pow(std::log10(ratio), 2) / 0.8));
  expect_close({constant_of("type: TROE, " + parameters),
                constant_of("type: TERNARY_CHEMICAL_ACTIVATION, " + parameters)},
               {k * kMoles, k});
}

TEST(Musica, TunnelingAndTaylorSeries) {
  expect_close(
      {constant_of("type: TUNNELING, A: 123.45, B: 1200, C: 1.0e8"),
       constant_of("type: TAYLOR_SERIES, A: 2, C: 50, taylor coefficients: [1, 0.1, -0.01]")},
      {123.45 * std::exp(-1200 / kT) * std::exp(1e8 / std::pow(kT, 3)),
       arrhenius(2, 0, 50) * (1 + 0.1 * kT - 0.01 * kT * kT)});
}

TEST(Musica, Branched) {
  const Model model = from_text("m.yaml", version_1(R"(
- {type: BRANCHED_NO_RO2, name: b, X: 1.2e-4, Y: 167, a0: 0.15, n: 9, reactants: [{species name: A}],
   alkoxy products: [{species name: B}], nitrate products: [{species name: C, coefficient: 2}]})"));
  const auto nitrate = [](double t, double m) {
    const double low = 2e-22 * std::exp(9) * m;
    const double ratio = low / (0.43 * std::pow(t / 298, -8));
    return low / (1 + ratio) * std::pow(0.41, 1 / (1 + std::pow(std::log10(ratio), 2)));
  };
  const double z = nitrate(293, 2.45e19) * (1 - 0.15) / 0.15;
  const double a = nitrate(kT, kMolecules);
  const double k = 1.2e-4 * std::exp(-167 / kT);
  expect_close(model.set(weather()).rhs({1, 0, 0}), {-k, k * z / (z + a), 2 * k * a / (z + a)});
  EXPECT_STREQ(model.info.reaction_names[1], "b.nitrate");
}

TEST(Musica, Surface) {
  const Model model = from_text("m.yaml", version_1(R"(
- {type: SURFACE, name: s, reaction probability: 0.02, gas-phase species: A,
   gas-phase products: [{species name: B}]})"));
  model.set({{"temperature", kT},
             {"SURF.s.effective radius [m]", 1e-7},
             {"SURF.s.particle number concentration [# m-3]", 2e9}});
  const double speed = std::sqrt(8 * 8.31446261815324 * kT / (M_PI * 0.025));
  const double k = 4 * 2e9 * M_PI * 1e-14 / (1e-7 / 2e-5 + 4 / (speed * 0.02));
  expect_close(model.rhs({1, 0, 0}), {-k, k, 0});
}

TEST(Musica, Lambda) {
  const std::string law = "type: LAMBDA_RATE_CONSTANT, name: f, lambda function: ";
  expect_close({constant_of(law + "'[](double t, double p) { return p * exp(-500.0 / t); }'")},
               {kP * std::exp(-500 / kT)});
  EXPECT_THAT(from_text("m.yaml", a_plus_b(law + "'(T) => table(T)'")).required(),
              ElementsAre("Lambda.f"));
}

constexpr const char *kGivenRates = R"(
- {type: PHOTOLYSIS, name: x, scaling factor: 2, reactants: [{species name: A}], products: []}
- {type: EMISSION, name: x, scaling factor: 3, products: [{species name: B}]}
- {type: FIRST_ORDER_LOSS, name: x, scaling factor: 5, reactants: [{species name: B}]}
- {type: USER_DEFINED, name: u, scaling factor: 7, reactants: [{species name: C, coefficient: 2}],
   products: [{species name: A}]})";

TEST(Musica, RatesFromTheHostAreNamedInputs) {
  const Model model = from_text("m.yaml", version_1(kGivenRates));
  EXPECT_THAT(model.required(), ElementsAre("PHOTO.x", "EMIS.x", "LOSS.x", "USER.u"));
  model.set({{"PHOTO.x", 1}, {"EMIS.x", 10}, {"LOSS.x", 100}, {"u", 1000}});
  expect_close(model.rhs({1, 2, 3}), {-2 + 63000, 30 - 1000, -126000});
  EXPECT_EQ(cw_mechanism_find_condition(model.mechanism, "x"), -1) << "it is ambiguous";
  EXPECT_EQ(cw_mechanism_find_condition(model.mechanism, "PHOTO.u"), -1);
  EXPECT_EQ(cw_mechanism_find_species(model.mechanism, "CONC.B"), 1);
  expect_close(from_text("m.yaml", version_1(kGivenRates), true).set({}, 1).constants(3e4),
               {2 * daylight(3e4), 3, 5, 7});
}

TEST(Musica, FixedSpeciesFollowTheAir) {
  const Model model = from_text("m.yaml", R"(
species:
- {name: A}
- {name: M, is third body: true}
- {name: O2, "constant mixing ratio [mol mol-1]": 0.21}
- {name: X, "constant concentration [mol m-3]": 4}
reactions:
- {type: ARRHENIUS, reactants: [A, M, O2, X], products: [M]})");
  expect_close(model.set(weather()).rhs({1}), {-kMoles * 0.21 * kMoles * 4});
  expect_close(model.set({{"ENV.air_density", 10}}).rhs({1}), {-84});
}

TEST(Musica, YamlGivesTheSameTablesAsJson) {
  const Model json = from_text("m.json", R"({"version": "1.0.0",
  // a comment: "A": 1
  "species": [{"name": "NO"}, {"name": "O3"}, {"name": "NO2", "__note": "caf\u00e9 \/ \ud83d\ude00"}],
  "reactions": [
    {"type": "ARRHENIUS", "A": 1.8E+6, "C": -1500, "products": [{"species name": "NO2"}],
     "reactants": [{"species name": "NO"}, {"species name": "O3"}]},
    {"type": "TROE", "k0_A": 3e4, "reactants": [{"species name": "NO", "coefficient": 2}],
     "products": [{"species name": "NO2"}]}]})");
  test::write_file("y/species.yaml", "- name: NO\n- name: O3\r\n- name: 'NO2'  # a comment\n");
  test::write_file("y/config.yaml", R"(---
species: {files: [species.yaml]}
reactions:
  - type: ARRHENIUS
    A: 1800000.
    C: -1.5e3
    reactants:
      - species name: NO
      - species name: O3
    products: &dioxide
      - species name: NO2
  - type: troe
    k0_A: 30000
    reactants:
      - species name: NO
        coefficient: 2
    products: *dioxide
)");
  const Model yaml({test::scratch() / "y"});
  EXPECT_EQ(yaml.species(), json.species());
  EXPECT_EQ(yaml.set(weather()).constants(), json.set(weather()).constants());
  EXPECT_EQ(yaml.rhs({1, 2, 3}), json.rhs({1, 2, 3}));
  EXPECT_EQ(yaml.dense_jacobian({1, 2, 3}), json.dense_jacobian({1, 2, 3}));
}

TEST(Camp, ConvertsToPpmAndMusicasVersion0ToMoles) {
  const std::string law = R"("type": "ARRHENIUS", "A": 6e-11, "time unit": "MIN")";
  const Model ppm = from_text("m.json", camp(law));
  const Model moles = from_text("m.json", camp(law + R"(, "MUSICA name": "r")"));
  EXPECT_STREQ(ppm.info.unit, "ppm");
  EXPECT_STREQ(moles.info.unit, "mol/m3");
  for (const Model *model : {&ppm, &moles}) {
    const double unit = model == &ppm ? kMolecules * 1e-6 : kAvogadro * 1e-6;
    expect_close({cw_mechanism_unit_size(model->mechanism, kT, kP)}, {unit});
    expect_close(model->set(weather()).rhs({1, 1, 0}),
                 {-1e-12 * unit, -1e-12 * unit, 5e-13 * unit});
  }
  EXPECT_EQ(cw_mechanism_find_species(ppm.mechanism, "CONC.A"), -1) << "that would be in mol/m3";
}

TEST(Camp, TroeSquaresItsN) {
  const Model model =
      from_text("m.json", camp(R"("type": "TROE", "k0_A": 1e-30, "kinf_A": 1e-12, "N": 2)"));
  const double r = 1e-18 * kMolecules;
  const double k = 1e-12 * r / (1 + r) * std::pow(0.6, 1 / (1 + std::pow(std::log10(r) / 2, 2)));
  expect_close(model.set(weather()).constants(), {k * kMolecules * 1e-6});
}

TEST(Config, ErrorsGiveFileAndLine) {
  const std::vector<std::pair<std::string, std::string>> json = {
      {camp(R"("type": "HL_PHASE_TRANSFER")"), "m.json:4: 'HL_PHASE_TRANSFER' is not a type"},
      {camp(R"("A": 1)"), "m.json:4: 'type' is missing"},
      {camp(R"("type": "TROE", "k0A": 1)"), "m.json:4: unknown key 'k0A'"},
      {camp(R"("type": "ARRHENIUS", "A": 1, "A": 2)"), "m.json:4: 'A' is given twice"},
      {camp(R"("type": "ARRHENIUS", "A": 1,5)"), "m.json:4: expected a key in quotes, found '5'"},
      {camp(R"("type": "ARRHENIUS", "A": "fast")"), "m.json:4: A: expected a finite number"},
      {camp(R"("type": "ARRHENIUS", "C": 1, "Ea": 1)"), "m.json:4: give either 'C' or 'Ea'"},
      {camp(R"("type": "ARRHENIUS", "time unit": "h")"), "m.json:4: the time unit is 'h'"},
      {camp(R"("type": "ARRHENIUS"])"), "m.json:4: not valid JSON"},
      {camp("\"note\": \"caf\xE9\""), "m.json:4: invalid"},
      {R"({"camp-files": ["gone.json"]})", "m.json:1: cannot read"},
      {R"({"cells": 3})", "m.json:1: expected CAMP's"},
      {"", "m.json: the file is empty"}};
  for (const auto &[text, words] : json) expect_refused("m.json", text, words);
  const std::vector<std::pair<std::string, std::string>> yaml = {
      {version_1("- {type: TROE, reactants: [X], products: []}"), "m.yaml:9: 'X' is not declared"},
      {version_1("- {type: TROE, reactants: [A]}"), "m.yaml:9: 'products' is missing"},
      {version_1("- {type: SURFACE, gas-phase species: B, gas-phase products: []}"), "needs a"},
      {a_plus_b("type: TROE, scaling factor: 2"), "m.yaml:9: unknown key 'scaling factor'"},
      {version_1("aerosol processes: [1]"), "m.yaml:9: 'aerosol processes' is no part"},
      {version_1("- *gone"), "m.yaml:9: there is no anchor &gone"},
      {"version: 2.0.0\nreactions: []", "m.yaml:1: the version is 2.0.0"}};
  for (const auto &[text, words] : yaml) expect_refused("m.yaml", text, words);
}

TEST(Config, RefusesInputPastTheLimits) {
  expect_refused("m.json", repeat("[", 100000), "nested values", CW_ERROR_LIMIT);
  expect_refused("m.yaml", "- &a 1\n" + repeat("- &a [*a, *a]\n", 40), "values", CW_ERROR_LIMIT);
}

TEST(Config, SurvivesEachFailedAllocation) {
  for (const std::string &path : {test::write_file("m.yaml", version_1(kGivenRates)),
                                  test::write_file("m.json", camp(R"("type": "TROE")"))})
    test::fail_each_allocation([&] {
      Mechanism mechanism;
      const char *name = path.c_str();
      return cw_mechanism_read(1, &name, nullptr, mechanism.out());
    });
}

TEST(Musica, Ts1HasTheSizeOfItsBatch) {
  SKIP_WITHOUT_DATA();
  const cw_mechanism_info info = Model({sample("ts1/ts1.json")}).info;
  EXPECT_THAT((std::vector{info.species, info.reactions, info.entries}),
              ElementsAre(209, 547, 1932));
}

// The KPP form has its fixed reactants in its rates, so with those at 1 the constants differ by
// their units alone. Its CL2 and CL8 are not in the JSON form, and its R86 adds two inputs.
TEST(Camp, Cb05HasTheRateConstantsOfItsKppForm) {
  SKIP_WITHOUT_DATA();
  const std::string stem = sample("cb05/cb05cl_ae5");
  const Model json({stem + "_mechanism.json", stem + "_species.json", stem + "_abs_tol.json",
                    stem + "_init.json"});
  const Model kpp({stem + "_aq.spc", stem + "_aq.eqn"});
  const double ppm = kMolecules * 1e-6;
  Values right = kpp.set({{"temperature", kT}, {"CFACTOR", ppm}}, 1).constants();
  right.erase(right.begin() + 163);
  right.erase(right.begin() + 157);
  right[85] /= 2;
  const Values found = json.set(weather(), 1).constants();
  for (size_t r = 0; r < right.size(); r++)
    right[r] *= std::pow(ppm, std::round(std::log(found.at(r) / right[r]) / std::log(ppm)));
  expect_close(found, right);
  EXPECT_EQ(json.initial()[cw_mechanism_find_species(json.mechanism, "ALD2")], 5e-3);
  EXPECT_EQ(json.info.condition[cw_mechanism_find_condition(json.mechanism, "CH4")].value, 1.85);
}

}  // namespace
}  // namespace chem
