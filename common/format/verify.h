/* Checks the checksums of what the tools read.
 *
 * The checksum of any format is accepted. An image does not state its format, and the records of a
 * process are read even if the header that states theirs is damaged. */
#pragma once

#include "common/format/format.h"

#include <stddef.h>

/* What dwell_checksum() was in format `version`. */
uint64_t dwell_format_checksum(uint32_t version, uint64_t seed, const void *data, size_t bytes);
bool dwell_checksum_matches(uint64_t checksum, const void *data, size_t bytes);

/* Checks the record's fields and its head, but not its body. */
bool dwell_record_is_intact(const struct dwell_record *record, const void *head);
