// SPDX-License-Identifier: GPL-2.0
#include "format/outcome.h"
#include "lib/record.h"

const char *const result_names[NR_RESULTS] = {
	[RESULT_NONE] = "not run", [RESULT_SKIPPED] = "skipped", [RESULT_PASSED] = "passed",
	[RESULT_STOPPED] = "stopped", [RESULT_FAILED] = "failed", [RESULT_TIMEOUT] = "timed out",
	[RESULT_HUNG] = "hung", [RESULT_CRASHED] = "crashed",
};

/* A later release may have more ways to fail. */
static enum result parse_result(const char *name)
{
	for (enum result result = 0; result < NR_RESULTS; result++) {
		if (!strcmp(name, result_names[result]))
			return result;
	}
	return RESULT_FAILED;
}

/* Take in a record that follows a test's. Return false if it is about something else. */
bool outcome_parse(struct outcome *outcome, const char *key, const char *value)
{
	if (!strcmp(key, "line"))
		outcome->line = value;
	else if (!strcmp(key, "result"))
		outcome->result = parse_result(value);
	else if (!strcmp(key, "status"))
		outcome->status = (unsigned char)strtoul(value, NULL, 10);
	else if (!strcmp(key, "milliseconds"))
		outcome->milliseconds = strtoull(value, NULL, 10);
	else if (!strcmp(key, "complaint"))
		outcome->complaint = value;
	else if (!strcmp(key, "setting"))
		outcome->setting = value;
	else if (!strcmp(key, "carried"))
		outcome->carried = value;
	else
		return false;
	return true;
}

/* Write a manifest's lines about @test. @outcome may be NULL. */
void outcome_put(FILE *out, const char *test, const struct outcome *outcome)
{
	put_record(out, "test", test);
	if (!outcome)
		return;
	put_record(out, "line", outcome->line);
	put_record(out, "result", result_names[outcome->result]);
	if (outcome->status != NO_STATUS)
		fprintf(out, "status %d\n", outcome->status);
	fprintf(out, "milliseconds %llu\n", outcome->milliseconds);
	put_record(out, "complaint", outcome->complaint);
	put_record(out, "setting", outcome->setting);
	put_record(out, "carried", outcome->carried);
}

/* The order is total, so the worst of several does not depend on which came first. */
bool outcome_is_worse(const struct outcome *a, const struct outcome *b)
{
	return (COMPARE(a->result, b->result) ?: COMPARE(a->status, b->status) ?:
		COMPARE(a->milliseconds, b->milliseconds) ?:
		strcmp(a->line ?: "", b->line ?: "") ?:
		strcmp(a->complaint ?: "", b->complaint ?: "") ?:
		strcmp(a->setting ?: "", b->setting ?: "") ?:
		strcmp(a->carried ?: "", b->carried ?: "")) > 0;
}
