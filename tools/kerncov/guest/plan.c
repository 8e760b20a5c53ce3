// SPDX-License-Identifier: GPL-2.0
/* Reading the host's plan. */
#include "guest/init.h"
#include "lib/file.h"
#include "lib/record.h"

int plan_read(struct plan *plan, const char *path)
{
	struct blob text;
	char *key, *value;

	if (read_file(path, &text))
		return -1;
	while (next_record(&text.data, &key, &value)) {
		vec_add(&plan->keys, key);
		vec_add(&plan->values, value);
	}
	return 0;
}

/* The values of the lines that have @key. The caller releases the list. */
struct vec plan_all(const struct plan *plan, const char *key)
{
	struct vec values = {};

	for (size_t i = 0; i < plan->keys.len; i++) {
		if (!strcmp(plan->keys.at[i], key))
			vec_add(&values, plan->values.at[i]);
	}
	return values;
}

/* The first of those, or NULL. */
const char *plan_one(const struct plan *plan, const char *key)
{
	struct vec values __scoped_vec = plan_all(plan, key);

	return values.len ? values.at[0] : NULL;
}
