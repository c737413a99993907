/* Turns rate expressions, and the Fortran that a mechanism carries with it, into nodes of the
 * draft's graph. Code is run symbolically: a variable holds a node, and a call of a function runs
 * its body. What cannot be followed is CW_UNKNOWN, and a rate that needs it gets an input instead.
 *
 *   formula.c        the syntax of expressions
 *   symbols.c        what names and calls mean
 *   fortran_source.c where statements and routines start and end
 *   fortran.c        what they do
 *   variables.c      what they assign to
 *   kpp_laws.c       the built-in rate laws */
#ifndef CELLWISE_CHEM_INTERPRETER_H
#define CELLWISE_CHEM_INTERPRETER_H

#include "chem/scanner.h"

enum { CW_MAX_ARGUMENTS = 32, CW_MAX_NESTING = 100 };

typedef struct {
  cw_text name;
  int32_t node;
  bool integer;
} cw_local;

/* An element that code has assigned to. */
typedef struct {
  cw_text key;
  int32_t previous; /* of the same array; negative for none */
} cw_element;

typedef struct {
  cw_text name, result;
  cw_scanner parameters;
  const char *formula; /* a built-in law has this in place of statements */
  int32_t first, end;
  bool integer; /* its header declares it so */
} cw_routine;

typedef struct {
  cw_draft *draft;
  int32_t air, cfactor; /* the nodes of the built-in laws' M, and of CFACTOR */
  CW_LIST(cw_scanner) statements;
  CW_LIST(cw_routine) routines;
  cw_dictionary routine_index; /* by "name/parameters", and by name */
  cw_dictionary variables;     /* by name, or by "name(index)" */
  cw_dictionary initial;       /* the variables of the INIT code */
  bool initialising;           /* that code is running */
  cw_dictionary host_calls;    /* the node of each call that has become an input */
  cw_dictionary integers;      /* 1 for a variable or function of that type */
  cw_dictionary arrays;        /* the latest of an array's elements, by its name */
  CW_LIST(cw_element) elements;
  CW_LIST(cw_local) locals;
  int32_t frame;     /* the first of the running function's locals */
  int32_t functions; /* how many are running */
  int32_t nesting;
  int64_t work;
} cw_interpreter;

typedef struct {
  cw_text name;
  cw_place place;
  int32_t count;
  int32_t nodes[CW_MAX_ARGUMENTS];
  cw_scanner texts[CW_MAX_ARGUMENTS];
} cw_call;

cw_interpreter cw_interpreter_for(cw_draft *draft);

/* The node of an expression that fills `text`. Bad syntax is an error if `strict`. */
int32_t cw_evaluate(cw_interpreter *interpreter, cw_scanner text, bool strict);
/* Takes the arguments that follow an opening bracket, and the closing one. */
bool cw_evaluate_arguments(cw_interpreter *interpreter, cw_scanner *text, cw_call *call);
/* Counts work done and one more level of nesting, which the caller takes off again. */
bool cw_interpreter_enter(cw_interpreter *interpreter, cw_place place, int64_t work);

/* The variables that running code assigns to, outside functions. */
static inline cw_dictionary *cw_globals(cw_interpreter *interpreter) {
  return interpreter->initialising ? &interpreter->initial : &interpreter->variables;
}

int32_t cw_symbol_value(cw_interpreter *interpreter, cw_text name);
int32_t cw_call_value(cw_interpreter *interpreter, const cw_call *call);
/* The call in a standard spelling, such as "J(4)". */
const char *cw_call_key(cw_interpreter *interpreter, const cw_call *call);
/* The running function's variable of that name, or NULL. */
cw_local *cw_find_local(const cw_interpreter *interpreter, cw_text name);
bool cw_is_integer(const cw_interpreter *interpreter, cw_text name);
void cw_bind(cw_interpreter *interpreter, cw_text name, int32_t node);

void cw_add_routine(cw_interpreter *interpreter, cw_routine routine);
/* Notes the routines in free-form Fortran, which it overwrites in part, and runs all else. */
void cw_run_fortran(cw_interpreter *interpreter, char *code, int32_t length, cw_place place);
void cw_run_statements(cw_interpreter *interpreter, int32_t first, int32_t end, int32_t condition);
int32_t cw_run_function(cw_interpreter *interpreter, int32_t index, const cw_call *call);

void cw_add_kpp_laws(cw_interpreter *interpreter);

#endif
