/* The rate laws that KPP mechanisms may call without defining them. T is the temperature, and M
 * the air in molecules/cm3, unless they are parameters. */
#include "chem/interpreter.h"

static const struct {
  const char *name, *parameters, *formula;
} laws[] = {
    /* The forms that the others share. */
    {"cw_arrhenius", "a,b,c,T", "a * exp(-b/T) * (T/300)**c"},
    {"cw_falloff", "low,high,f,n",
     "low / (1 + low/high) * f**(1 / (1 + (log10(low/high) / n)**2))"},
    {"cw_saturating", "low,high", "low / (1 + low/high)"},

    /* KPP's own. */
    {"ARR", "a,b,c", "cw_arrhenius(a,b,c,T)"},
    {"ARR_abc", "a,b,c", "cw_arrhenius(a,b,c,T)"},
    {"ARR_ab", "a,b", "cw_arrhenius(a,b,0,T)"},
    {"ARR_ac", "a,c", "cw_arrhenius(a,0,c,T)"},
    {"ARR2", "a,b", "cw_arrhenius(a,-b,0,T)"},
    {"EP2", "a0,c0,a2,c2,a3,c3", "EP2(a0,c0,a2,c2,a3,c3,T,M)"},
    {"EP3", "a1,c1,a2,c2", "EP3(a1,c1,a2,c2,T,M)"},
    {"FALL", "a0,b0,c0,a1,b1,c1,f", "F2(a0,b0,c0,a1,b1,c1,f,1,T,M)"},
    {"k3rd_jpl", "M,k0,n0,k1,n1,f", "F2(k0,0,-n0,k1,0,-n1,f,1,T,M)"},
    {"k3rd_iupac", "M,k0,n0,k1,n1,f", "F2(k0,0,-n0,k1,0,-n1,f,0.75-1.27*log10(f),T,M)"},
    {"k_3rd", "T,M,k0,n0,k1,n1,f", "F2(k0,0,-n0,k1,0,-n1,f,1,T,M)"},
    {"k_3rd_iupac", "T,M,k0,n0,k1,n1,f", "F2(k0,0,-n0,k1,0,-n1,f,0.75-1.27*log10(f),T,M)"},
    {"k_arr", "k,b,T", "k * exp(b * (1/T - 3.3540e-3))"},

    /* CMAQ's. */
    {"CMAQ_1to4", "a,b,c", "cw_arrhenius(a,c,b,T)"},
    {"CMAQ_8", "a0,c0,a2,c2,a3,c3", "EP2(a0,c0,a2,c2,a3,c3,T,M)"},
    {"CMAQ_9", "a1,c1,a2,c2", "EP3(a1,c1,a2,c2,T,M)"},
    {"CMAQ_10", "a0,b0,c0,a1,b1,c1,f,n",
     "cw_falloff(cw_arrhenius(a0,c0,b0,T) * M, cw_arrhenius(a1,c1,b1,T), f**n, 1/sqrt(n))"},

    /* WRF-Chem's. */
    {"ARR", "a,b,c,T", "cw_arrhenius(a,b,c,T)"},
    {"ARR2", "a,b,T", "cw_arrhenius(a,b,0,T)"},
    {"EP2", "a0,c0,a2,c2,a3,c3,T,M",
     "a0 * exp(-c0/T) + cw_saturating(a3 * exp(-c3/T) * M, a2 * exp(-c2/T))"},
    {"EP3", "a1,c1,a2,c2,T,M", "a1 * exp(-c1/T) + a2 * exp(-c2/T) * M"},
    {"FALL", "a0,b0,c0,a1,b1,c1,f,T,M", "F2(a0,b0,c0,a1,b1,c1,f,1,T,M)"},
    {"F2", "a0,b0,c0,a1,b1,c1,f,n,T,M",
     "cw_falloff(cw_arrhenius(a0,b0,c0,T) * M, cw_arrhenius(a1,b1,c1,T), f, n)"},
    {"TROE", "k0,n0,k1,n1,T,M", "F2(k0,0,-n0,k1,0,-n1,0.6,1,T,M)"},
    {"TROEE", "a,b,k0,n0,k1,n1,T,M", "a * exp(-b/T) * F2(k0,0,-n0,k1,0,-n1,0.6,1,T,M)"},
    {"THERMAL_T2", "c,d,T", "T**2 * c * exp(-d/T)"},
};

void cw_add_kpp_laws(cw_interpreter *interpreter) {
  for (int32_t i = 0; i < CW_COUNT(laws); i++)
    cw_add_routine(interpreter, (cw_routine){.name = cw_text_of(laws[i].name),
                                             .parameters = cw_scan_string(laws[i].parameters),
                                             .formula = laws[i].formula});
}
