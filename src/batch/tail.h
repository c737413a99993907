/* Factors a tile's dense tail, a panel of pivots at a time. Every operand that is read serves
 * several products, and a panel needs only two barriers. */
#ifndef CELLWISE_BATCH_TAIL_H
#define CELLWISE_BATCH_TAIL_H

#include "batch/tile.h"

#define CW_EACH_IN_PANEL(k) \
  CW_UNROLL                 \
  for (int32_t k = 0; (k) < CW_PANEL; (k)++)

/* What is left of the tail: a panel, and `rest` rows and columns beyond it. */
typedef struct {
  cw_tail_lanes *corner;
  int32_t down, across; /* from an entry to the next */
  int32_t rest;
  int32_t rank, members;
} cw_remainder;

/* The panel's diagonal block. */
typedef struct {
  cw_tail_lanes at[CW_PANEL][CW_PANEL];
} cw_block;

CW_TEAM void cw_factor_block(const cw_remainder *r, cw_block *block, cw_tail_marks *losses) {
  CW_EACH_IN_PANEL (i)
    CW_EACH_IN_PANEL (j) block->at[i][j] = r->corner[i * r->down + j * r->across];
  CW_EACH_IN_PANEL (i) {
    CW_EACH_IN_PANEL (j) {
      cw_tail_lanes column[CW_PANEL];
      CW_EACH_IN_PANEL (k) column[k] = block->at[k][j];
      const cw_tail_lanes sum = cw_subtract(column[i], block->at[i], column, j < i ? j : i, losses);
      block->at[i][j] = j < i ? cw_scale(sum, column[j]) : j == i ? cw_invert(sum) : sum;
    }
  }
}

/* Finishes a row of L below the block, or a column of U beside it. */
CW_TEAM void cw_solve_line(const cw_block *block, cw_tail_lanes *line, int32_t stride, bool lower,
                           cw_tail_marks *losses) {
  cw_tail_lanes x[CW_PANEL];
  CW_EACH_IN_PANEL (j) x[j] = line[j * stride];
  CW_EACH_IN_PANEL (j) {
    cw_tail_lanes factors[CW_PANEL];
    CW_EACH_IN_PANEL (k) factors[k] = lower ? block->at[k][j] : block->at[j][k];
    x[j] = cw_subtract(x[j], x, factors, j, losses);
    if (lower) x[j] = cw_scale(x[j], factors[j]);
    line[j * stride] = x[j];
  }
}

/* Takes the panel's products from four entries of the rest: (i, j), and those half the rest on. */
CW_TEAM void cw_update_four(const cw_remainder *r, int32_t i, int32_t j, cw_tail_marks *losses) {
  const int32_t half = (int32_t)((uint32_t)r->rest / 2);
  cw_tail_lanes *rows = r->corner + (CW_PANEL + i) * r->down;
  const int32_t column = (CW_PANEL + j) * r->across;
  cw_tail_lanes upper[2][CW_PANEL];
  CW_EACH_IN_PANEL (k) {
    upper[0][k] = r->corner[k * r->down + column];
    upper[1][k] = r->corner[k * r->down + column + half * r->across];
  }
  CW_UNROLL
  for (int side = 0; side < 2; side++) {
    cw_tail_lanes *row = rows + side * half * r->down;
    cw_tail_lanes lower[CW_PANEL];
    CW_EACH_IN_PANEL (k) lower[k] = row[k * r->across];
    const cw_tail_lanes near = row[column];
    const cw_tail_lanes far = row[column + half * r->across];
    row[column] = cw_subtract(near, lower, upper[0], CW_PANEL, losses);
    row[column + half * r->across] = cw_subtract(far, lower, upper[1], CW_PANEL, losses);
  }
}

/* Each member that has a line to solve factors the block for itself, which saves a barrier. The
 * last member, which is the likeliest to be idle, keeps the block's factors and losses. */
CW_TEAM void cw_eliminate_panel(const cw_remainder *r, cw_tail_marks *losses) {
  const bool keeper = r->rank == r->members - 1;
  const uint32_t half = (uint32_t)r->rest / 2;
  cw_block block = {0};
  if (keeper || r->rank < 2 * r->rest) {
    cw_tail_marks counted = *losses;
    cw_factor_block(r, &block, &counted);
    if (keeper) *losses = counted;
    CW_ROLLED
    for (int32_t line = r->rank; line < 2 * r->rest; line += r->members) {
      if (line < r->rest)
        cw_solve_line(&block, r->corner + (CW_PANEL + line) * r->down, r->across, true, losses);
      else
        cw_solve_line(&block, r->corner + (CW_PANEL + line - r->rest) * r->across, r->down, false,
                      losses);
    }
  }
  if (half > 0) cw_barrier();
  if (keeper)
    CW_EACH_IN_PANEL (row)
      CW_EACH_IN_PANEL (column)
        r->corner[row * r->down + column * r->across] = block.at[row][column];
  CW_ROLLED
  for (uint32_t at = r->rank; at < half * half; at += r->members)
    cw_update_four(r, (int32_t)(at / half), (int32_t)(at % half), losses);
  cw_barrier();
}

/* If the tail's lanes are fewer than the tile's, neighbouring members take different ones. */
CW_TEAM void cw_eliminate_tail(cw_tail tail, const cw_tile *tile, cw_marks *losses) {
  enum { PARTS = CW_LANES / CW_TAIL_LANES };
  const int32_t part = tile->rank & (PARTS - 1);
  cw_remainder r = {(cw_tail_lanes *)&CW_SLOT(tail.slot) + part,
                    (tail.size + 1) * tile->pitch * PARTS,
                    tile->pitch * PARTS,
                    tail.size - CW_PANEL,
                    (int32_t)((uint32_t)tile->rank / PARTS),
                    (int32_t)((uint32_t)tile->members / PARTS)};
  cw_tail_marks lost = {0};
  CW_ROLLED
  for (; r.rest >= 0; r.rest -= CW_PANEL) {
    cw_eliminate_panel(&r, &lost);
    r.corner += CW_PANEL * (r.down + r.across);
  }
  CW_UNROLL
  for (int k = 0; k < PARTS; k++)
    if (k == part) ((cw_tail_marks *)losses)[k] = ((cw_tail_marks *)losses)[k] + lost;
}

#endif
