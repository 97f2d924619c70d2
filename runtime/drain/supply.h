/* The drain's duty to threads that wait for it: keeping the pool supplied, to the very end. */
#pragma once

#include "drain/block_writer.h"

/* Frees or adds chunks if few are left. */
void supply_pool(struct block_writer *writer);
/* Closes every thread's chunk for it, and saves them all. No thread may be able to enter the slow
 * path, but some may be on it and need chunks. */
void supply_and_flush(struct block_writer *writer);
