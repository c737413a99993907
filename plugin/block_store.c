#include "block_store.h"

static void free_array(cw_values *values) {
  const cw_context *context = values->store->context;
  cw_free(context, cw_context_space(context), values->data);
  free(values);
}

static void destroy_store(cw_store *store) {
  for (cw_values *next; store->arrays; store->arrays = next) {
    next = store->arrays->next;
    free_array(store->arrays);
  }
  cw_queue_destroy(store->queue);
  cw_blocks_destroy(store->blocks);
  cw_plan_destroy(store->plan);
  pthread_mutex_destroy(&store->lock);
  free(store);
}

cw_status cw_store_grow(cw_store *store, cw_values **values) {
  const cw_space space = cw_context_space(store->context);
  void *data = NULL;
  TRY(cw_allocate(store->context, space, store->cells * store->pattern.entries * sizeof(double),
                  &data));
  cw_values *made = malloc(sizeof *made);
  if (!made) cw_free(store->context, space, data);
  NEED(made);
  pthread_mutex_lock(&store->lock);
  *made = (cw_values){.store = store, .next = store->arrays, .users = 1, .data = data};
  *values = store->arrays = made;
  pthread_mutex_unlock(&store->lock);
  return CW_OK;
}

static cw_status fill_store(cw_store *store, cw_values **values) {
  cw_plan_describe(store->plan, &store->pattern);
  TRY(cw_blocks_create(store->context, store->plan, store->cells, store->layout, &store->blocks));
  TRY(cw_queue_create(store->context, store->cells, store->pattern.entries, store->layout,
                      &store->queue));
  return cw_store_grow(store, values);
}

cw_status cw_store_create(const cw_context *context, const cw_plan *plan, int64_t cells,
                          cw_layout layout, cw_values **values) {
  cw_store *store = malloc(sizeof *store);
  NEED(store);
  *store = (cw_store){.context = context,
                      .plan = cw_plan_retain(plan),
                      .cells = cells,
                      .layout = layout,
                      .lock = PTHREAD_MUTEX_INITIALIZER};
  const cw_status status = fill_store(store, values);
  if (status != CW_OK) destroy_store(store);
  return status;
}

cw_status cw_store_apply(cw_store *store, cw_operation operation) {
  pthread_mutex_lock(&store->lock);
  cw_status status = cw_queue_push(store->queue, &operation);
  if (status == CW_OK) status = cw_queue_flush(store->queue);
  pthread_mutex_unlock(&store->lock);
  return status;
}

/* The link to an array that is not in use, or to NULL. */
static cw_values **find_unused(cw_store *store) {
  cw_values **link = &store->arrays;
  while (*link && (*link)->users > 0) link = &(*link)->next;
  return link;
}

static void release(cw_values *values, bool shrink) {
  if (!values) return;
  cw_store *store = values->store;
  pthread_mutex_lock(&store->lock);
  values->users--;
  cw_values **link = find_unused(store);
  cw_values *unused = shrink ? *link : NULL;
  if (unused) *link = unused->next;
  bool used = false;
  for (const cw_values *other = store->arrays; other; other = other->next) used |= other->users > 0;
  pthread_mutex_unlock(&store->lock);
  if (unused) free_array(unused);
  if (!used) destroy_store(store);
}

void cw_values_share(cw_values **values, cw_values *other) {
  if (other) {
    pthread_mutex_lock(&other->store->lock);
    other->users++;
    pthread_mutex_unlock(&other->store->lock);
  }
  release(*values, false);
  *values = other;
}

void cw_values_withdraw(cw_values **values) {
  release(*values, true);
  *values = NULL;
}

cw_status cw_values_unshare(cw_values **values) {
  cw_store *store = (*values)->store;
  pthread_mutex_lock(&store->lock);
  const bool shared = (*values)->users > 1;
  cw_values *own = shared ? *find_unused(store) : NULL;
  if (own) own->users = 1;
  pthread_mutex_unlock(&store->lock);
  if (!shared) return CW_OK;
  if (!own) TRY(cw_store_grow(store, &own)); /* an iterative solver is holding the spare one */
  release(*values, false);
  *values = own;
  return CW_OK;
}
