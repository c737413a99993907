/* The variables that Fortran code sets. `when` is the node of the condition under which it does. */
#ifndef CELLWISE_CHEM_VARIABLES_H
#define CELLWISE_CHEM_VARIABLES_H

#include "chem/interpreter.h"

typedef struct {
  cw_text name;
  bool indexed;
  cw_scanner index; /* what follows the opening bracket */
} cw_variable;

/* Takes "name" or "name(index)". */
cw_variable cw_take_variable(cw_scanner *text);
/* Takes the "*8" or "(dp)" that may follow the name of a type. */
void cw_take_kind(cw_scanner *text);

void cw_declare(cw_interpreter *interpreter, cw_text name, bool integer);
void cw_store(cw_interpreter *interpreter, int32_t when, cw_variable to, int32_t node);
/* Gives up all elements of an array, when code may have set any of them. */
void cw_forget_elements(cw_interpreter *interpreter, int32_t when, cw_text array);
/* A subroutine of the host may set its arguments. Arrays are given up, and so is a variable that
 * holds a mere number. */
void cw_pass_argument(cw_interpreter *interpreter, int32_t when, cw_scanner text);

#endif
