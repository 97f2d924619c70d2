#include "analysis/diff/row.h"

const char *const side_names[] = {"before", "after", NULL};
const char *const metric_names[] = {"self",
                                    "total",
                                    "self-cpu",
                                    "total-cpu",
                                    "self-per-call",
                                    "total-per-call",
                                    "self-cpu-per-call",
                                    "total-cpu-per-call",
                                    "self-share",
                                    "total-share",
                                    "self-cpu-share",
                                    "total-cpu-share",
                                    "calls",
                                    NULL};
const char *const verdict_names[] = {"untested", "same",    "slower", "faster",
                                     "new",      "removed", NULL};
const char *const doubt_names[] = {NULL, "noise", "drift", "hooks", "spare"};
