/* Physical constants. */
#ifndef CELLWISE_CHEM_CONSTANTS_H
#define CELLWISE_CHEM_CONSTANTS_H

#define CW_BOLTZMANN 1.380649e-23           /* J/K */
#define CW_AVOGADRO 6.02214076e23           /* 1/mol */
#define CW_MOLE_PER_M3 (1e-6 * CW_AVOGADRO) /* in molecules/cm3 */

#endif
