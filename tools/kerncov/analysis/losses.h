/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_ANALYSIS_LOSSES_H
#define KERNCOV_ANALYSIS_LOSSES_H

#include <jansson.h>

#include "analysis/follow.h"
#include "analysis/report.h"

static inline double number_in(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static inline const char *text_in(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

void add_loss(struct report *report, struct loss loss);
void find_losses(struct report *report, const struct file *file, const struct trace *traces,
		 bool alike);

#endif /* KERNCOV_ANALYSIS_LOSSES_H */
