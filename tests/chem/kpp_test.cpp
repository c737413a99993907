// KPP files: their syntax, rate laws, inputs, inline code and errors.
#include "chemistry.h"
#include "support/allocations.h"

namespace chem {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

// One reaction of A for each rate, on line 3 and those after it.
std::string with_rates(const Names &rates, const std::string &rest = "") {
  std::string text = "#DEFVAR A = IGNORE; B = IGNORE;\n#EQUATIONS\n";
  for (const std::string &rate : rates) text += "A = B : " + rate + ";\n";
  return text + rest;
}

Model of_rates(const Names &rates, const std::string &rest = "") {
  return from_text("m.def", with_rates(rates, rest));
}

std::string inlined(const std::string &kind, const std::string &code) {
  return "#INLINE " + kind + "\n" + code + "\n#ENDINLINE\n";
}

constexpr const char *kEverySyntax = R"(A title
#include atoms
#LANGUAGE Fortran90 { a comment, with ; and # in it }
#DEFVAR
O3 = 3O; NO = N + O; // another
NO2 = N + 2O; Unused = IGNORE;
#DEFFIX
O2 = 2O;
#EQUATIONS
<light> NO2 + hv = NO + 0.5 O3 - .25no2 : 2.0d-2;
{2.} 2NO + O2 = 2.0*NO2
     : 1.5E0_dp * 2**3;
O3 = PROD : (3.);
= O3 : 7;
#INITVALUES
CFACTOR = 10.; ALL_SPEC = 0.1; NO = 0.2; O2 = 0.5;
#INLINE F90_INIT
  TSTART = 12*3600
  TEND = TSTART + 60
  TEMP = 280.
#ENDINLINE
)";

void expect_every_syntax(const Model &model) {
  EXPECT_THAT(model.species(), ElementsAre("O3", "NO", "NO2"));
  EXPECT_THAT(model.initial(), ElementsAre(1, 2, 1));
  EXPECT_THAT(model.required(), ElementsAre());
  EXPECT_STREQ(model.info.reaction_names[0], "light");
  EXPECT_STREQ(model.info.reaction_names[1], "2");
  EXPECT_EQ(model.info.end, 43260);
  EXPECT_EQ(model.info.condition[CW_TEMPERATURE].value, 280);
  expect_close(model.set().rhs(model.initial()), {0.01 - 3 + 7, 0.02 - 480, -0.025 + 480});
}

TEST(Kpp, ReadsEverySyntax) {
  expect_every_syntax(from_text("m.def", kEverySyntax));
}

TEST(Kpp, ReadsFilesAsWindowsSavesThem) {
  std::string text = "\xEF\xBB\xBF";
  for (const char c : std::string(kEverySyntax)) text += c == '\n' ? "\r\n" : std::string(1, c);
  expect_every_syntax(from_text("m.def", text));
}

TEST(Kpp, ReadsTextInMemory) {
  const std::string text = with_rates({"1"}) + "this lies past the end";
  Mechanism mechanism;
  ASSERT_OK(
      cw_mechanism_parse_kpp("m", text.data(), text.rfind(';') + 1, nullptr, mechanism.out()));
  EXPECT_EQ(cw_mechanism_find_species(mechanism, "b"), 1);
}

TEST(Kpp, CountsAFileOnceInAnyOrder) {
  const std::string species = test::write_file("sub/m.spc", "#DEFVAR A = IGNORE;");
  const std::string equations = test::write_file("sub/m.eqn", "#EQUATIONS A = PROD : 2;");
  const std::string top = test::write_file("sub/m.kpp", "#MODEL m\n#INCLUDE m.kpp\n");
  for (const Names &paths : {Names{top}, {equations, species}, {species, top, equations}})
    EXPECT_THAT(Model(paths).set().rhs({1}), ElementsAre(-2));
}

TEST(Kpp, AReactantsOrderIsTheWholePartOfItsCoefficient) {
  EXPECT_THAT(of_rates({}, "2.5 A + 0.5 B = PROD : 2;").set().rhs({3, 7}), ElementsAre(-45, -9));
}

TEST(Kpp, LiteralsAreDoubles) {
  EXPECT_THAT(of_rates({"2.59e-54", "0.1", "1.D-300"}).set().constants(),
              ElementsAre(2.59e-54, 0.1, 1e-300));
}

TEST(Kpp, FollowsFortransPrecedence) {
  const Model model = of_rates({"2**3**2", "5 - 2**2", "-TEMP**2 + 100", "8./TEMP/2", "2*TEMP**-1",
                                "MAX(1., TEMP, 3.)", "SQRT(TEMP) * LOG10(25*TEMP)"});
  expect_close(model.set({{"temperature", 4}}).constants(), {512, 1, 84, 1, 0.5, 4, 4});
}

TEST(Kpp, RateLawsMatchTheirDefinitions) {
  const Model model =
      of_rates({"ARR_abc(2e-12, 300., -1.5)", "ARR_ab(2e-12, 300.)", "ARR_ac(2e-12, -1.5)",
                "EP2(7e-15, -785., 4e-16, -1440., 2e-33, -725.)", "EP3(2e-13, -600., 2e-33, -980.)",
                "FALL(9e-32, 10., -2., 2e-11, 20., 0.5, 0.8)", "CMAQ_1to4(2e-12, -1.5, 300.)",
                "CMAQ_10(9e-32, -2., 10., 2e-11, 0.5, 20., 0.8, 1.0)"},
               "#INITVALUES CFACTOR = 2e13;");
  const auto arrhenius = [](double a, double b, double c) {
    return a * std::exp(-b / 250) * std::pow(250. / 300, c);
  };
  const auto right = [&](double m) {
    const double k3 = arrhenius(2e-33, -725, 0) * m;
    const double k0 = arrhenius(9e-32, 10, -2) * m;
    const double r = k0 / arrhenius(2e-11, 20, 0.5);
    const double fall = k0 / (1 + r) * std::pow(0.8, 1 / (1 + std::pow(std::log10(r), 2)));
    return Values{arrhenius(2e-12, 300, -1.5),
                  arrhenius(2e-12, 300, 0),
                  arrhenius(2e-12, 0, -1.5),
                  arrhenius(7e-15, -785, 0) + k3 / (1 + k3 / arrhenius(4e-16, -1440, 0)),
                  arrhenius(2e-13, -600, 0) + arrhenius(2e-33, -980, 0) * m,
                  fall,
                  arrhenius(2e-12, 300, -1.5),
                  fall};
  };
  expect_close(model.set({{"temperature", 250}}).constants(), right(2e19));
  expect_close(model.set({{"temperature", 250}, {"pressure", 5e4}}).constants(),
               right(5e4 / (kBoltzmann * 250) * 1e-6));
}

TEST(Kpp, LawsWithAGivenAirMatchTheirDefinitions) {
  const Model model =
      of_rates({"ARR2(2., 300.)", "ARR2(2., 300., TEMP)", "THERMAL_T2(2., 300., TEMP)",
                "TROE(9e-32, 1.5, 3e-11, 0.5, TEMP, C_M)",
                "TROEE(2., 300., 9e-32, 1.5, 3e-11, 0.5, TEMP, C_M)",
                "k3rd_jpl(C_M, 9e-32, 1.5, 3e-11, 0.5, 0.4)",
                "k3rd_iupac(C_M, 9e-32, 1.5, 3e-11, 0.5, 0.4)"});
  const auto falloff = [](double f, double n) {
    const double low = 9e-32 * std::pow(1.2, 1.5) * 2e19;
    const double r = low / (3e-11 * std::sqrt(1.2));
    return low / (1 + r) * std::pow(f, 1 / (1 + std::pow(std::log10(r) / n, 2)));
  };
  const double k = 2 * std::exp(-1.2);
  expect_close(model.set({{"temperature", 250}, {"C_M", 2e19}}).constants(),
               {2 * std::exp(1.2), k, 62500 * k, falloff(0.6, 1), k * falloff(0.6, 1),
                falloff(0.4, 1), falloff(0.4, 0.75 - 1.27 * std::log10(0.4))});
}

TEST(Kpp, SunFollowsLocalTime) {
  const Model model = of_rates({"SUN"});
  EXPECT_TRUE(model.info.depends_on_time);
  model.set({{"time_offset", 1800}});
  for (int hour = 0; hour < 50; hour++)
    EXPECT_NEAR(model.constants(hour * 3600.)[0], daylight(hour * 3600. + 1800), 1e-15);
}

TEST(Kpp, DiurnalScalesPhotolysisOnce) {
  const std::string text = with_rates({"J(1)", "3."},
                                      "A + hv = B : 5.; A + hv = B : 7.*SUN;"
                                      "A + hv = B : J(1);");
  const double sun = daylight(3e4);
  expect_close(from_text("m.def", text, true).set({}, 2).constants(3e4),
               {2 * sun, 3, 5 * sun, 7 * sun, 2 * sun});
}

TEST(Kpp, UndefinedRatesBecomeNamedInputs) {
  const Model model = of_rates({"2*TUV_J(4, THETA)", "tuv_j(4,THETA)", "KMT01", "J(J_NO2)",
                                "HET(ind_A, 1)", "GC(1.5d-12, -2.)"});
  EXPECT_THAT(model.required(),
              ElementsAre("TUV_J_4", "KMT01", "J_J_NO2", "HET_A_1", "GC_1.5e-12_-2"));
  expect_close(model.set({{"TUV_J_4", 3}, {"kmt01", 5}}, 1).constants(), {6, 3, 5, 1, 1, 1});
  EXPECT_TRUE(std::isnan(model.set().rhs({1, 1})[0])) << "a missing input is never zero";
}

TEST(Kpp, RatesFollowConcentrationsButAreFixedInTheJacobian) {
  const Model model = of_rates({"2*RO2", "C(ind_B)**2"},
                               inlined("F90_RCONST", "RO2 = C(ind_A) + & ! sum\n  C(ind_B)"));
  model.set();
  EXPECT_THAT(model.rhs({1, 2}), ElementsAre(-10, 10));
  EXPECT_THAT(model.rhs({2, 3}), ElementsAre(-38, 38));
  EXPECT_THAT(model.dense_jacobian({2, 3}), ElementsAre(-19, 0, 19, 0));
}

TEST(Kpp, RunsInlineFortran) {
  const Model model = of_rates({"law(3.)", "K(2)", "looped(1.)"}, inlined("F90_RATES", R"(
      REAL(dp) FUNCTION law(x) RESULT(k)
        REAL(dp), INTENT(IN) :: x
        k = x
        IF (TEMP > 300. .AND. x > 0) RETURN
        IF (TEMP < 200.) THEN
          k = 2 * k
        ELSE
          k = k * TEMP
        END IF
      END FUNCTION
      REAL FUNCTION looped(x)
        looped = x
        DO i = 1, 3
          looped = 2 * looped
        END DO
      END)") + inlined("F90_RCONST", "K(1) = 4.; K(2) = K(1) + TEMP"));
  EXPECT_THAT(model.required(), UnorderedElementsAre("temperature", "looped_1"));
  EXPECT_THAT(model.set({{"temperature", 100}}, 8).constants(), ElementsAre(6, 104, 8));
  EXPECT_THAT(model.set({{"temperature", 250}}, 8).constants(), ElementsAre(750, 254, 8));
  EXPECT_THAT(model.set({{"temperature", 400}}, 8).constants(), ElementsAre(3, 404, 8));
}

TEST(Kpp, InlineFortranKeepsToIntegerArithmetic) {
  const std::vector<std::pair<std::string, double>> cases = {
      {"INTEGER :: n; n = TEMP / 200; K = n", 1},
      {"INTEGER(KIND=4) m, n(2); n(2) = TEMP / 200; K = n(2)", 1},
      {"INTEGER, PARAMETER :: n = 3; K = n / 2 + DBLE(n) / 2", 2.5},
      {"INTEGER*4 n; n = TEMP; K = MAX(n, 1) / 7 + n**3 / n**2", 342},
      {"REAL :: n; TYPE t; INTEGER :: n; END TYPE; n = 3; K = n / 2", 1.5},
      {"K = half(TEMP + 3) + whole(3.9) / 2", 152},
      {"K = ticks(3.9) / 2", 1},
      {"INTEGER :: n; K = fraction(1.5)", 0.75}};
  const std::string routines = inlined("F90_RATES", R"(
      REAL FUNCTION half(x); INTEGER :: i; i = x; half = i / 2; END
      INTEGER FUNCTION whole(x); whole = x; END
      FUNCTION ticks(x) RESULT(i); INTEGER i; i = x; END
      REAL FUNCTION fraction(x); REAL :: n; n = x; fraction = n / 2; END)");
  for (const auto &[code, rate] : cases) {
    const Model model = of_rates({"K"}, routines + inlined("F90_RCONST", code));
    EXPECT_THAT(model.set({{"temperature", 300}}).constants(), ElementsAre(rate)) << code;
  }
}

TEST(Kpp, WhatCodeMayHaveChangedBecomesAnInput) {
  const std::vector<std::pair<std::string, Names>> cases = {
      {"READ(10, *) K", {"K"}},
      {"READ *, X, K", {"K"}},
      {"READ(10, *) (J(i), i = 1, 2)", {"J_1", "J_2"}},
      {"10 K = 2 * K; IF (K < 8) GOTO 10", {"K"}},
      {"IF (.FALSE.) THEN; 20 END IF; K = 3", {"K"}},
      {"30 FORMAT(F8.3); K = 3", {}},
      {"i = 1; DO i = 1, 2; J(i) = 5; END DO", {"J_1", "J_2"}},
      {"FORALL (i = 1:2) J(i) = 5; K = 3", {"J_1", "J_2"}},
      {"WHERE (J > 1); J = 5; END WHERE; K = 3", {"J_1", "J_2"}},
      {"J = 2 * J", {"J_1", "J_2"}},
      {"J(:) = 5; J(1) = 4", {"J_2"}},
      {"CALL light(J)", {"J_1", "J_2"}},
      {"J = TEMP; J(1) = 1; CALL light(J)", {"J_1", "J_2"}},
      {"CALL light(J(1:2))", {"J_1", "J_2"}},
      {"CALL light(J(2), 2 * K)", {"J_2"}},
      {"CALL light(rate=K)", {"K"}}};
  for (const auto &[code, inputs] : cases) {
    const Model model = of_rates({"K", "J(1)", "J(2)"},
                                 inlined("F90_RCONST", "K = 1; J(1) = 1; J(2) = 2; " + code));
    EXPECT_EQ(model.required(), inputs) << code;
  }
}

TEST(Kpp, AnElementThatIsGivenUpLosesItsInitialValue) {
  const Model model =
      of_rates({"J(1)"}, inlined("F90_INIT", "J(1) = 0") + inlined("F90_RCONST", "CALL light(J)"));
  const int32_t input = cw_mechanism_find_condition(model.mechanism, "J_1");
  ASSERT_GE(input, 0);
  EXPECT_TRUE(std::isnan(model.info.condition[input].value));
}

TEST(Kpp, DeepExpressionsOutgrowTheStack) {
  const Model model = of_rates({repeat("TEMP + SUN * (", 30) + "1" + repeat(")", 30),
                                "1" + repeat(" + TEMP * C(ind_A) + C(ind_B)", 1000)});
  const Values k =
      model.set({{"temperature", 2}}).evaluate(cw_kinetics_rate_constants, {3, 4}, 43200);
  expect_close(k, {61, 10001});
}

TEST(Kpp, ErrorsGiveFileAndLine) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {with_rates({"1", "2 *"}), "m.def:4: expected a number"},
      {with_rates({"1,5e-3"}), "m.def:3: expected an operator"},
      {with_rates({"EXP(1, 2)"}), "m.def:3: EXP does not take 2 arguments"},
      {with_rates({"ARR_ab(1.)"}), "m.def:3: ARR_ab does not take 1 argument"},
      {with_rates({"1/2"}), "m.def:3: 1/2 is 0 in the integer arithmetic"},
      {with_rates({"1e999"}), "m.def:3: the rate constant is not a finite"},
      {with_rates({"C(ind_X)"}), "m.def:3: the species X is not declared"},
      {with_rates({}, "A = X : 1;"), "m.def:3: the species X is not declared"},
      {with_rates({}, "A = B : 1\nB = A : 2;"), "m.def:4: expected an operator or ';'"},
      {with_rates({}, "A = B : 1"), "m.def:3: a ';' is missing"},
      {with_rates({}, "A B = B : 1;"), "m.def:3: expected '+' or '='"},
      {with_rates({}, "B - A = B : 1;"), "m.def:3: the reactant A has the coefficient -1"},
      {with_rates({"1"}, "#DEFFIX A = IGNORE;"), "m.def:4: the species A is declared twice"},
      {with_rates({"1"}, "#INCLUDE gone.eqn"), "m.def:4: cannot find the file 'gone.eqn'"},
      {with_rates({"1"}, "#EQUATION"), "m.def:4: unknown command #EQUATION"},
      {with_rates({"1"}, "{ open"), "m.def:4: this '{' is never closed"},
      {with_rates({"1"}, "#INLINE F90_INIT"), "m.def:4: this #INLINE has no #ENDINLINE"},
      {with_rates({"1"}, "#LOOKATALL\nB = A : 1;"), "m.def:5: expected a command"},
      {with_rates({}), "m.def: the mechanism has no reactions"},
      {std::string("#\0D\0", 4), "UTF-16"}};
  for (const auto &[text, words] : cases) expect_refused("m.def", text, words);
  Mechanism mechanism;
  EXPECT_ERROR(try_read({"absent.def"}, mechanism), CW_ERROR_FILE, "cannot read absent.def");
  EXPECT_ERROR(try_read({"a.def", "b.json"}, mechanism), CW_ERROR_ARGUMENT, "different formats");
}

TEST(Kpp, RefusesInputPastTheLimits) {
  expect_refused("m.def", with_rates({repeat("(", 5000) + "1"}), "nested", CW_ERROR_LIMIT);
  expect_refused("m.def", with_rates({}, "9A = B : 1;"), "8 reactants", CW_ERROR_LIMIT);
  expect_refused("m.def", with_rates({}, repeat("A=B:1;", CW_MAX_REACTIONS + 1)), "reactions",
                 CW_ERROR_LIMIT);
  expect_refused("m.def", with_rates({"f(1.)"}, inlined("F90_RATES", "FUNCTION f(x)\nf=f(x)\nEND")),
                 "nested", CW_ERROR_LIMIT);
}

TEST(Kpp, SurvivesEachFailedAllocation) {
  const std::string path = shipped("troposphere");
  test::fail_each_allocation([&] {
    Mechanism mechanism;
    const char *name = path.c_str();
    return cw_mechanism_read(1, &name, nullptr, mechanism.out());
  });
}

TEST(Kpp, SamplesHaveTheSizesOfTheirBatches) {
  SKIP_WITHOUT_DATA();
  const std::map<std::string, std::vector<int>> sizes = {
      {"small_strato/small_strato.def", {5, 10, 18}},
      {"saprc99/saprc99.def", {74, 211, 839}},
      {"cb05/cb05cl_ae5.kpp", {74, 188, 670}},
      {"geoschem/fullchem.kpp", {346, 1058, 4038}},
      {"mcm_isoprene/mcm.kpp", {610, 1944, 5534}}};
  for (const auto &[name, right] : sizes) {
    const cw_mechanism_info info = Model({sample(name)}).info;
    EXPECT_EQ((std::vector{info.species, info.reactions, info.entries}), right) << name;
  }
}

}  // namespace
}  // namespace chem
