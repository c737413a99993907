/* The reader of KPP files. It first cuts all the files into sections (kpp_sections.c), and then
 * reads those kind by kind (kpp.c), so the order of files and sections does not matter. */
#ifndef CELLWISE_CHEM_KPP_H
#define CELLWISE_CHEM_KPP_H

#include "chem/scanner.h"

typedef enum {
  CW_KPP_NOTHING = 0, /* outside any section */
  CW_KPP_IGNORED,
  CW_KPP_DEFVAR,
  CW_KPP_DEFFIX,
  CW_KPP_SETVAR,
  CW_KPP_SETFIX,
  CW_KPP_INITVALUES,
  CW_KPP_EQUATIONS,
  CW_KPP_ROUTINES, /* from here on, inline code */
  CW_KPP_INIT,
  CW_KPP_OTHER_INIT, /* in another language than Fortran 90 */
  CW_KPP_RCONST
} cw_kpp_kind;

typedef struct {
  cw_kpp_kind kind;
  char *text; /* with KPP's comments blanked */
  int32_t length;
  cw_place place;
} cw_kpp_section;

typedef struct {
  cw_draft *draft;
  CW_LIST(cw_kpp_section) sections;
  int32_t depth;
} cw_kpp;

/* These add sections. The text must end in a NUL, is changed, and must outlive the reading. */
void cw_kpp_add_file(cw_kpp *kpp, const char *path, cw_place from);
void cw_kpp_add_text(cw_kpp *kpp, const char *path, char *text, int32_t length);

/* Fills the draft from the sections. */
void cw_kpp_read(const cw_kpp *kpp);

#endif
