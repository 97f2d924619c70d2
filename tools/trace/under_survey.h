/* What a walk of its own finds out about counted and sampled calls, for a query with `under`.
 *
 * A batch with a spot check is under a match if the spot check is. Any other batch was noted at a
 * moment that says little about its calls, so it is divided as the spot checks of its function and
 * thread are, or without any, as its timed calls there are. Either way the count is an estimate,
 * unless the function itself matches.
 *
 * If a matching function has calls that were not timed, only samples tell what ran within them.
 * Then the counts of all other functions are estimates. */
#pragma once

#include "trace/pair_map.h"
#include "trace/visitor.h"

typedef struct under_survey UnderSurvey;

/* How an outermost call of a matching function was seen. */
enum match_kind { MATCH_TIMED = 1, MATCH_SAMPLED = 2, MATCH_UNTIMED = 4 };

struct under_survey *under_survey_create(struct trace *trace);
void under_survey_destroy(struct under_survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UnderSurvey, under_survey_destroy)

/* For the survey's walk, on any thread. The batch is of a function that does not match. */
void under_survey_add_match(struct under_survey *survey, const struct walk *walk, uint32_t function,
                            enum match_kind how);
void under_survey_add_batch(struct under_survey *survey, const struct walk *walk,
                            const struct batch *batch);
/* For one thread at a time. The maps have the number of timed calls by thread and function. */
void under_survey_add_timed(struct under_survey *survey, const struct pair_map *outside,
                            const struct pair_map *under);
void under_survey_finish(struct under_survey *survey);

/* The rest is for a finished survey. */

/* The part of the function's counted calls that is under a match. Without a timed call to tell, it
 * is `otherwise`. */
double under_survey_find_part(const struct under_survey *survey, const struct thread *thread,
                              uint32_t function, double otherwise);
/* A matching function that was called outside the timed calls of any, and not timed, or 0. */
uint32_t under_survey_find_untimed(const struct under_survey *survey);
/* Returns a new set of the ids of the functions whose counts are estimates. */
GHashTable *under_survey_list_inexact(const struct under_survey *survey, const struct query *query);
