/* Gives each call its values, for a visitor that sets `wants_values`.
 *
 * A block has a call's arguments just before its entry, and its return value just after its exit.
 * Either may lie across the edge of a block, and so outside the walk's block range. */
#pragma once

#include "common/base/cursor.h"
#include "trace/values.h"
#include "trace/visitor.h"

/* For enter() and for leave(), on any piece of a call. The list lasts until the callback returns.
 */
struct values walk_arguments(struct walk *walk, const struct call *call);
struct values walk_return_value(struct walk *walk, const struct call *call);
/* For leave(): all that the piece has of both. */
struct values walk_all_values(struct walk *walk, const struct call *call);

/* The rest is private to this folder. */

/* Before a walk opens at `block`: takes the arguments that the block before ends with. */
void walk_values_open(struct walk *walk, guint block);
/* Whether an event of the block may have values. */
bool walk_values_are_near(const struct walk *walk, guint block);
/* The bytes of a DWELL_EXTENSION_VALUE. */
void walk_values_take(struct walk *walk, struct cursor in);
/* After each entry and exit of a block that has values. */
void walk_values_pass_event(struct walk *walk, bool is_entry);
