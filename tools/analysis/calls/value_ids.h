/* Numbers the different pairs of a function and a value, from 0, in about 24 bytes each and the
 * length of any text. Equal values of different processes get the same number. */
#pragma once

#include "trace/values.h"

struct value_ids *value_ids_create(void);
void value_ids_destroy(struct value_ids *ids);
uint32_t value_ids_intern(struct value_ids *ids, uint32_t function, const struct value *value);
/* Frees what only value_ids_intern() needs. */
void value_ids_finish(struct value_ids *ids);
uint32_t value_ids_function(const struct value_ids *ids, uint32_t id);
/* Its text lasts until the next value is interned. */
struct value value_ids_value(const struct value_ids *ids, uint32_t id);
/* A total order by value alone, with the unknown value first. */
int value_ids_compare(const struct value_ids *ids, uint32_t a, uint32_t b);
