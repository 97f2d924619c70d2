/* Supplies the pool with chunks, both while recording and during the last flush of the rings. */
#pragma once

#include "drain/block_writer.h"

/* Frees or adds chunks if few are left. */
void supply_pool(struct block_writer *writer);
/* Seals every thread's open chunk, and saves all chunks. The session must no longer let threads
 * enter the slow path. Threads that are already on it are supplied with chunks until they leave. */
void supply_and_flush(struct block_writer *writer);
