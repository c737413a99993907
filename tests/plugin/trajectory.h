// Robertson's kinetics under CVODE or CVODES. Include the header of either before this one.
#ifndef CELLWISE_TESTS_PLUGIN_TRAJECTORY_H
#define CELLWISE_TESTS_PLUGIN_TRAJECTORY_H

#include "plugin/robertson.h"

namespace test {

class Cvode {
 public:
  Cvode(Robertson &model, N_Vector y, SUNMatrix A, SUNLinearSolver S, double tolerance = 1e-7,
        CVRhsFn rhs = Robertson::rhs)
      : model_(model), y_(y), memory_(CVodeCreate(CV_BDF, sunctx())) {
    EXPECT_NE(S, nullptr) << cw_last_error();
    EXPECT_EQ(CVodeInit(memory_, rhs, 0, y), 0);
    EXPECT_EQ(CVodeSetUserData(memory_, &model), 0);
    EXPECT_EQ(CVodeSStolerances(memory_, tolerance, tolerance * kTrace), 0);
    EXPECT_EQ(CVodeSetMaxNumSteps(memory_, 20000), 0);
    EXPECT_EQ(CVodeSetLinearSolver(memory_, S, A), 0);
    EXPECT_EQ(CVodeSetJacFn(memory_, Robertson::jacobian), 0);
  }
  Cvode(const Cvode &) = delete;
  ~Cvode() { CVodeFree(&memory_); }
  operator void *() const { return memory_; }

  int advance(double end) {
    double reached = 0;
    return CVode(memory_, end, y_, &reached, CV_NORMAL);
  }

  // The states at three times, one after the other and each cell-major.
  Numbers trajectory() {
    Numbers states;
    for (const double end : {0.4, 4.0, 40.0}) {
      EXPECT_EQ(advance(end), CV_SUCCESS) << cw_last_error();
      const Numbers state = model_.cell_major(read(model_.local(y_)));
      states.insert(states.end(), state.begin(), state.end());
    }
    return states;
  }

  long count(int (*get)(void *, long *)) const {
    long number = -1;
    EXPECT_EQ(get(memory_, &number), 0);
    return number;
  }

 private:
  const Robertson &model_;
  N_Vector y_;
  void *memory_;
};

}  // namespace test

#endif
