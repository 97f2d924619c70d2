/* The data of the page's timeline: `TimelineData` in data.js. */
#pragma once

#include "analysis/sequence/timeline.h"
#include "output/page/function_table.h"

void timeline_data_add(json_object *data, struct function_table *functions,
                       const struct timeline *timeline);
