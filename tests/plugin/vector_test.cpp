// The batch vector: its delays must never show. SUNDIALS' own tests cover the arithmetic.
#include <thread>

#include "plugin/objects.h"

namespace {

using namespace test;

TEST(BatchVector, HasTheNormOfTheWorstCellInEitherLayout) {
  const Numbers numbers = {3, 4, 0, 0};
  for (const cw_layout layout : {CW_CELL_MAJOR, CW_SPECIES_MAJOR}) {
    const double expected = layout == CW_CELL_MAJOR ? std::sqrt(12.5) : std::sqrt(8);
    const Vector batch = batch_vector(2, numbers, layout), serial = serial_vector(numbers);
    Norm norm;
    ASSERT_OK(cw_cell_norm_attach(nullptr, serial, 2, layout, norm.out()));
    for (N_Vector x : {N_Vector(batch), N_Vector(serial)}) {
      const Vector ones = N_VClone(x);
      N_VConst(1, ones);
      EXPECT_DOUBLE_EQ(N_VWrmsNorm(x, ones), expected);
      EXPECT_DOUBLE_EQ(N_VWrmsNormMask(ones, x, x), expected);
      EXPECT_EQ(N_VCellwise_WorstCell(x, ones), layout == CW_CELL_MAJOR ? 0 : 1);
    }
  }
}

TEST(BatchVector, KeepsUpWithTheCallersArray) {
  const Array<double> array({1, 2});
  const Vector own = N_VMake_Cellwise(context(), 1, 2, CW_CELL_MAJOR, array, sunctx());
  const Vector clone = N_VClone(own);
  N_VScale(2, own, clone);
  write(array, {5, 5});
  N_VLinearSum(1, own, 1, clone, own);
  EXPECT_EQ(array.read(), (Numbers{7, 9}));
}

TEST(BatchVector, KeepsUpWithAClonesArrayPointer) {
  const Vector first = batch_vector(2, {1, 2}), clone = N_VClone(first);
  const bool host = backend() == CW_BACKEND_CPU;
  const double *data = host ? N_VGetArrayPointer(clone) : N_VGetDeviceArrayPointer(clone);
  EXPECT_EQ(host ? N_VGetDeviceArrayPointer(clone) : N_VGetArrayPointer(clone), nullptr);
  N_VConst(3, clone);
  EXPECT_EQ(read(data, 2), (Numbers{3, 3}));
}

TEST(BatchVector, OutlivesTheOperandsOfItsDelayedOperations) {
  const Vector result = [] {
    const Vector first = batch_vector(2, {1, 2}), operand = N_VClone(first);
    N_Vector doubled = N_VClone(first);
    N_VScale(1, first, operand);
    N_VScale(2, operand, doubled);
    return doubled;
  }();
  EXPECT_EQ(read(result), (Numbers{2, 4}));
}

TEST(BatchVector, CombinesWithOneOnAnotherStream) {
  Owned<cw_context, cw_context_destroy> other;
  const cw_context_options options = {.backend = backend(), .own_stream = true};
  ASSERT_OK(cw_context_create(&options, other.out()));
  const Vector a = N_VClone(batch_vector(2, {0, 0}));
  const Vector b = N_VClone(Vector(N_VNew_Cellwise(other, 1, 2, CW_CELL_MAJOR, sunctx())));
  N_VConst(1, a);
  N_VConst(2, b);
  N_VLinearSum(1, a, 1, b, a);
  N_VConst(5, b);
  EXPECT_EQ(N_VDotProd(b, a), 30);
}

TEST(BatchVector, TurnsToNanWhenCombinedWithAnotherShapeOrType) {
  const Vector others[] = {batch_vector(1, {1, 2}), serial_vector({1, 2})};
  for (N_Vector other : others) {
    const Vector v = batch_vector(2, {1, 2});
    N_VLinearSum(1, v, 1, other, v);
    EXPECT_THAT(cw_last_error(), testing::HasSubstr("cannot be combined"));
    EXPECT_TRUE(std::isnan(read(v)[0]));
    EXPECT_TRUE(std::isnan(N_VMaxNorm(v)));
  }
}

TEST(BatchVector, LetsThreadsWorkOnDifferentClones) {
  const Vector first = batch_vector(3, Numbers(30));
  const auto count_up = [&] {
    const Vector v = N_VClone(first);
    N_VConst(0, v);
    for (int k = 0; k < 500; k++) N_VAddConst(v, 1, v);
    EXPECT_EQ(N_VMin(v), 500);
  };
  std::thread other(count_up);
  count_up();
  other.join();
}

TEST(BatchVector, RefusesBadArguments) {
  EXPECT_EQ(N_VNew_Cellwise(nullptr, 1, 1, CW_CELL_MAJOR, sunctx()), nullptr);
  EXPECT_THAT(cw_last_error(), testing::HasSubstr("context"));
  EXPECT_EQ(N_VNew_Cellwise(context(), 1, 0, CW_CELL_MAJOR, sunctx()), nullptr);
  EXPECT_EQ(N_VMake_Cellwise(context(), 1, 1, CW_CELL_MAJOR, nullptr, sunctx()), nullptr);
  EXPECT_EQ(N_VCellwise_Data(serial_vector({1})), nullptr);
  EXPECT_THAT(cw_last_error(), testing::HasSubstr("not a batch vector"));
}

TEST(CellNorm, RefusesASecondShapeAndGivesNanOnceDestroyed) {
  const Vector y = serial_vector(Numbers(6, 1));
  Norm norm;
  Norm second;
  ASSERT_OK(cw_cell_norm_attach(nullptr, y, 2, CW_CELL_MAJOR, norm.out()));
  EXPECT_ERROR(cw_cell_norm_attach(nullptr, y, 3, CW_CELL_MAJOR, second.out()), CW_ERROR_ARGUMENT,
               "already has a norm");
  norm.out();
  EXPECT_TRUE(std::isnan(N_VWrmsNorm(y, y)));
}

}  // namespace
