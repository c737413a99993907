#include "io/number.h"

#include <bit>
#include <cfloat>
#include <cmath>
#include <random>

#include "support/support.h"

namespace {

uint64_t parsed_bits(const std::string &text) {
  double value = 0;
  const char *end = text.data() + text.size();
  EXPECT_EQ(cw_parse_real(text.data(), end, &value), end) << text;
  return std::bit_cast<uint64_t>(value);
}

uint64_t library_bits(const std::string &text) {
  return std::bit_cast<uint64_t>(std::strtod(text.c_str(), nullptr));
}

std::string formatted(double value) {
  char text[2 * CW_NUMBER_CHARACTERS];
  return {text, cw_format_real(text, value)};
}

TEST(Number, ParsesHardCasesAsStrtodDoes) {
  for (const char *text :
       {"9007199254740993", "9007199254740993.0000000000000000001", "1e23", "-0", "-.8", "+5.",
        "2.2250738585072011e-308", "4.9e-324", "2.4703282292062327e-324", "2.59e-54", "1e-999",
        "2.4703282292062328e-324", "1.7976931348623158e308", "18446744073709551616",
        "0e99999999999", "0.000000000000000000000001234567890123456789", "-Infinity", "inf", "NaN"})
    EXPECT_EQ(parsed_bits(text), library_bits(text)) << text;
  EXPECT_EQ(parsed_bits("1.5D-03"), library_bits("1.5e-3"));
  EXPECT_EQ(parsed_bits("1.500000000000000000000d+3"), library_bits("1500"));
}

TEST(Number, RefusesNonNumbersAndOverflow) {
  for (const std::string text : {"", "-", ".", "e5", "--1", "1e309", "1e99999999999999999999"}) {
    double value = 0;
    EXPECT_EQ(cw_parse_real(text.data(), text.data() + text.size(), &value), nullptr) << text;
  }
}

TEST(Number, FormatsPlainly) {
  const std::pair<double, const char *> cases[] = {{0.1, "0.1"},
                                                   {-0.0, "-0"},
                                                   {1200, "1200"},
                                                   {-12.5, "-12.5"},
                                                   {2.5e-4, "0.00025"},
                                                   {1e-5, "1e-05"},
                                                   {1e22, "1e+22"},
                                                   {-INFINITY, "-inf"},
                                                   {NAN, "nan"},
                                                   {1.0 / 3, "0.33333333333333331"},
                                                   {DBL_MAX, "1.7976931348623157e+308"}};
  for (const auto &[value, text] : cases) EXPECT_EQ(formatted(value), text);
}

TEST(Number, RandomBitsSurviveBothDirections) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int turn = 0; turn < 50000; turn++) {
    const double value = turn < 2098 ? std::ldexp(1, turn - 1074) : std::bit_cast<double>(random());
    if (!(std::fabs(value) < 1e308)) continue;
    const std::string ours = formatted(value);
    ASSERT_LE(ours.size(), CW_NUMBER_CHARACTERS);
    ASSERT_EQ(library_bits(ours), std::bit_cast<uint64_t>(value)) << ours;
    char theirs[40];
    std::snprintf(theirs, sizeof theirs, "%.*e", turn % 22, value);
    ASSERT_EQ(parsed_bits(theirs), library_bits(theirs)) << theirs;
  }
}

}  // namespace
