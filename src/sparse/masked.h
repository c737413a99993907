/* The steps of the masked product, and what a back end does for them. */
#ifndef CELLWISE_SPARSE_MASKED_H
#define CELLWISE_SPARSE_MASKED_H

#include "sparse/dot.h"
#include "sparse/matrix.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  cw_status (*reserve)(cw_arena *arena, int32_t mask_entries, void **workspace);
  /* Adds the dot products of stored rows; neither operand may be held by columns. */
  cw_status (*add_dots)(const cw_context *context, const cw_product *product, cw_sums sums,
                        void *workspace);
  /* Does cw_add_outer_term for every entry of the mask. */
  cw_status (*add_outer)(const cw_context *context, const cw_product *product, int32_t inner,
                         cw_sums sums);
  /* Makes C of the sums that have terms, and spoils them. Takes its arrays from `arena`. */
  cw_status (*compact)(cw_arena *arena, const cw_product *product, cw_sums sums, cw_csr *c);
} cw_masked_operations;

extern const cw_masked_operations cw_cpu_masked, cw_cuda_masked;

/* Adds all terms of a product to `sums`, transposing at most `panel_entries` of an operand at a
 * time; 0 chooses that by the size of the mask. */
cw_status cw_add_panels(const cw_context *context, const cw_product *product, int32_t panel_entries,
                        cw_sums sums);

/* cw_masked_product with a given size of panel. */
cw_status cw_masked_product_in_panels(const cw_sparse *a, const cw_sparse *b, const cw_sparse *mask,
                                      cw_masked_options options, int32_t panel_entries,
                                      cw_sparse **c);

#ifdef __cplusplus
}
#endif

#endif
